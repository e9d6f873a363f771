// Package gcs is the storage back end for Google Cloud Storage.
package gcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	cloud "cloud.google.com/go/storage"
	"golang.org/x/sync/errgroup"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"

	"github.com/beamtally/beamtally/io/storage/driver"
)

const (
	pageSize      = 1000
	uploadChunk   = 8 << 20
	parallelCalls = 16
)

// patience is how long a call may go without progress. Left alone, the client
// retries for ever.
var patience = time.Minute

// clients holds a client for each value of STORAGE_EMULATOR_HOST.
var clients sync.Map

// bucket is one Cloud Storage bucket. A folder is a prefix that ends in a slash.
type bucket struct{ handle *cloud.BucketHandle }

// Open returns a bucket. It connects on first use.
func Open(name string) (driver.FileSystem, error) {
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	client, ok := clients.Load(emulator)
	if !ok {
		options := []option.ClientOption{cloud.WithDisabledClientMetrics()}
		if emulator != "" {
			options = append(options, option.WithoutAuthentication(), option.WithHTTPClient(&http.Client{}))
		}
		made, err := cloud.NewClient(context.Background(), options...)
		if err != nil {
			return nil, fmt.Errorf("gs://%s: %w\nRun `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS", name, err)
		}
		// Every write is of a whole object, so repeating one does no harm.
		made.SetRetry(cloud.WithPolicy(cloud.RetryAlways))
		client, _ = clients.LoadOrStore(emulator, made)
	}
	return bucket{client.(*cloud.Client).Bucket(name)}, nil
}

func objectName(path driver.Path) string { return path.InOrigin()[1:] }

func (b bucket) object(path driver.Path, version string) *cloud.ObjectHandle {
	object := b.handle.Object(objectName(path))
	if generation, err := strconv.ParseInt(version, 10, 64); err == nil {
		return object.Generation(generation)
	}
	return object
}

func objectInfo(attrs *cloud.ObjectAttrs, bucketName string) driver.Info {
	root := driver.Path("gs://" + bucketName + "/")
	if attrs.Prefix != "" {
		return driver.Info{Path: root + driver.Path(strings.TrimSuffix(attrs.Prefix, "/")), Kind: driver.Folder, Mode: 0o700}
	}
	info := driver.Info{
		Path: root + driver.Path(attrs.Name), Mode: 0o600, Replicas: 1,
		Size: attrs.Size, Modified: attrs.Updated, Version: strconv.FormatInt(attrs.Generation, 10),
	}
	if strings.EqualFold(attrs.ContentEncoding, "gzip") {
		info.Kind = driver.GzipEncoded
	}
	return info
}

func (b bucket) Stat(ctx context.Context, path driver.Path) (driver.Info, error) {
	isRoot := objectName(path) == ""
	if !isRoot {
		var attrs *cloud.ObjectAttrs
		err := call(ctx, "stat", path, func(w *watchdog) (err error) {
			attrs, err = b.object(path, "").Attrs(w.ctx)
			return err
		})
		if err == nil {
			return objectInfo(attrs, b.handle.BucketName()), nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return driver.Info{}, err
		}
	}
	found := isRoot
	err := b.walk(ctx, path, "/", 1, func(*cloud.ObjectAttrs) bool { found = true; return false })
	if err == nil && !found {
		err = driver.PathError("stat", path, fs.ErrNotExist)
	}
	return driver.Info{Path: path, Kind: driver.Folder, Mode: 0o700}, err
}

// walk visits what lies below dir, until visit returns false.
func (b bucket) walk(ctx context.Context, dir driver.Path, delimiter string, atOnce int, visit func(*cloud.ObjectAttrs) bool) error {
	return call(ctx, "list", dir, func(w *watchdog) error {
		objects := b.handle.Objects(w.ctx, &cloud.Query{Prefix: objectName(dir.Join("")), Delimiter: delimiter})
		objects.PageInfo().MaxSize = atOnce
		for {
			w.arm()
			attrs, err := objects.Next()
			if errors.Is(err, iterator.Done) {
				return nil
			}
			if err != nil || !visit(attrs) {
				return err
			}
		}
	})
}

func (b bucket) List(ctx context.Context, dir driver.Path) ([]driver.Info, error) {
	var infos []driver.Info
	self, found := objectName(dir.Join("")), objectName(dir) == ""
	err := b.walk(ctx, dir, "/", pageSize, func(attrs *cloud.ObjectAttrs) bool {
		found = true
		// The console and Hadoop mark a folder with an empty object of its name.
		if attrs.Prefix != "" || attrs.Name != self {
			info := objectInfo(attrs, b.handle.BucketName())
			if attrs.Prefix == self+"/" {
				info.Unsupported = "its object names hold two slashes in a row"
			}
			infos = append(infos, info)
		}
		return true
	})
	if err == nil && !found {
		err = driver.PathError("list", dir, fs.ErrNotExist)
	}
	slices.SortStableFunc(infos, func(a, b driver.Info) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return slices.Compact(infos), err // a prefix can come again on a later page
}

func (b bucket) Open(ctx context.Context, file driver.Info, offset, length int64) (io.ReadCloser, error) {
	if length == 0 { // the service refuses an empty range
		return io.NopCloser(strings.NewReader("")), nil
	}
	w := newWatchdog(ctx)
	r, err := b.object(file.Path, file.Version).ReadCompressed(true).NewRangeReader(w.ctx, offset, length)
	if err = w.disarm(err); err != nil {
		w.stop()
		if file.Version != "" && errors.Is(err, fs.ErrNotExist) {
			err = driver.ErrReplaced
		}
		return nil, driver.PathError("open", file.Path, err)
	}
	return driver.Exactly(watchedReader{r, w}, file.Path, length), nil
}

func (b bucket) Write(ctx context.Context, path driver.Path, options driver.WriteOptions, fill func(io.Writer) error) error {
	return upload(ctx, b.object(path, ""), path, options.SizeHint, fill)
}

func (b bucket) Create(ctx context.Context, path driver.Path, content []byte) error {
	object := b.object(path, "").If(cloud.Conditions{DoesNotExist: true})
	return upload(ctx, object, path, int64(len(content)), func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func upload(ctx context.Context, object *cloud.ObjectHandle, path driver.Path, sizeHint int64, fill func(io.Writer) error) error {
	w := newWatchdog(ctx)
	defer w.stop() // which abandons an upload that was not closed
	writer := object.NewWriter(w.ctx)
	writer.ChunkSize = int(min(2*sizeHint+1<<20, uploadChunk))
	w.timer.Stop()
	if err := fill(&driver.NamedWriter{Writer: watchedWriter{writer, w}, Path: path}); err != nil {
		return err
	}
	w.arm()
	return driver.PathError("write", path, w.disarm(writer.Close()))
}

func (bucket) Traits() driver.Traits { return driver.Traits{Flat: true} }

// labelKey is the entry of an object's metadata that holds a label.
const labelKey = "beamtally"

func (b bucket) SetLabel(ctx context.Context, file driver.Path, label []byte) error {
	return call(ctx, "label", file, func(w *watchdog) error {
		_, err := b.object(file, "").Update(w.ctx, cloud.ObjectAttrsToUpdate{Metadata: map[string]string{labelKey: string(label)}})
		return err
	})
}

func (b bucket) Label(ctx context.Context, file driver.Path) (label []byte, err error) {
	err = call(ctx, "read the label of", file, func(w *watchdog) error {
		attrs, err := b.object(file, "").Attrs(w.ctx)
		if err == nil && attrs.Metadata[labelKey] != "" {
			label = []byte(attrs.Metadata[labelKey])
		}
		return err
	})
	return label, err
}

func (bucket) Mkdir(context.Context, driver.Path, fs.FileMode) error { return nil }

func (bucket) Sync(context.Context, driver.Path) error { return nil }

// Rename copies and deletes. Both steps hold to from.Version, so that a caller
// who has fallen behind cannot remove a newer object.
func (b bucket) Rename(ctx context.Context, from driver.Info, to driver.Path) error {
	if from.Kind == driver.Folder {
		return b.eachBelow(ctx, from.Path, func(ctx context.Context, file driver.Info) error {
			return b.Rename(ctx, file, to+file.Path[len(from.Path):])
		})
	}
	return call(ctx, "move "+string(from.Path)+" to", to, func(w *watchdog) error {
		source := b.object(from.Path, from.Version)
		target := b.object(to, "")
		if generation, err := strconv.ParseInt(from.Version, 10, 64); err == nil && to == from.Path {
			// A bucket that keeps versions could otherwise bring an old one back.
			target = target.If(cloud.Conditions{GenerationMatch: generation})
		}
		copier := target.CopierFrom(source)
		copier.ProgressFunc = func(uint64, uint64) { w.arm() }
		if _, err := copier.Run(w.ctx); errors.Is(translate(err), fs.ErrExist) {
			return fs.ErrNotExist
		} else if err != nil || to == from.Path {
			return err
		}
		w.arm()
		if err := source.Delete(w.ctx); !errors.Is(err, cloud.ErrObjectNotExist) {
			return err
		}
		return nil
	})
}

func (b bucket) eachBelow(ctx context.Context, dir driver.Path, do func(context.Context, driver.Info) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCalls)
	err := b.walk(ctx, dir, "", pageSize, func(attrs *cloud.ObjectAttrs) bool {
		group.Go(func() error { return do(groupCtx, objectInfo(attrs, b.handle.BucketName())) })
		return groupCtx.Err() == nil
	})
	return errors.Join(err, group.Wait())
}

func (b bucket) Remove(ctx context.Context, path driver.Path) error {
	return call(ctx, "remove", path, func(w *watchdog) error { return b.object(path, "").Delete(w.ctx) })
}

func (b bucket) RemoveAll(ctx context.Context, path driver.Path) error {
	remove := func(ctx context.Context, file driver.Info) error {
		return driver.IgnoreMissing(b.Remove(ctx, file.Path))
	}
	if err := remove(ctx, driver.Info{Path: path}); err != nil {
		return err
	}
	return b.eachBelow(ctx, path, remove)
}

// translate gives the client's errors the meanings of package fs.
func translate(err error) error {
	failure, _ := errors.AsType[*googleapi.Error](err)
	switch {
	case errors.Is(err, cloud.ErrBucketNotExist):
		return errors.New("the bucket does not exist")
	case errors.Is(err, cloud.ErrObjectNotExist), failure != nil && failure.Code == http.StatusNotFound:
		return fs.ErrNotExist
	case failure != nil && failure.Code == http.StatusPreconditionFailed:
		return fs.ErrExist
	}
	return err
}
