package result

import (
	"context"
	"errors"

	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// DescriptionFile holds the description where a file system has no labels. The dot
// hides it from the shell, and the suffix from Hadoop, which takes it for a checksum.
const DescriptionFile = ".description.json.crc"

// Attach stores an encoded description with the _SUCCESS at success, where no
// listing of the parts shows it: as that file's label, or else in [DescriptionFile]
// beside it. An HDFS whose extended attributes are turned off keeps none.
func Attach(ctx context.Context, files storage.FileSystem, success storage.Path, encoded []byte) error {
	labels, ok := files.(driver.Labeler)
	if !ok {
		return storage.WriteFile(ctx, files, success.Dir().Join(DescriptionFile), storage.WriteOptions{}, encoded)
	}
	if err := labels.SetLabel(ctx, success, encoded); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// Attached returns what [Attach] has stored, or nil.
func Attached(ctx context.Context, files storage.FileSystem, success storage.Path) ([]byte, error) {
	if labels, ok := files.(driver.Labeler); ok {
		encoded, err := labels.Label(ctx, success)
		return encoded, driver.IgnoreMissing(err)
	}
	file, err := files.Stat(ctx, success.Dir().Join(DescriptionFile))
	// Later formats get room to grow.
	if err != nil || file.Kind != storage.File || file.Size > 32*MaxSize {
		return nil, driver.IgnoreMissing(err)
	}
	encoded, err := storage.ReadFile(ctx, files, file.Path)
	return encoded, driver.IgnoreMissing(err)
}

// Detach removes a description that does not go with its _SUCCESS by itself.
func Detach(ctx context.Context, files storage.FileSystem, success storage.Path) error {
	if _, ok := files.(driver.Labeler); ok {
		return nil
	}
	return driver.IgnoreMissing(files.Remove(ctx, success.Dir().Join(DescriptionFile)))
}
