// Package storage gives local disks, HDFS, Cloud Storage and S3 one small interface,
// and resolves paths and globs on them by Hadoop's rules.
//
//	config, err := storage.FromEnvironment()
//	path, err := config.Resolve("hdfs:///logs/today")
//	files, err := config.FileSystem(path)
//	entries, err := files.List(ctx, path)
//
// Errors name the resolved path, and match [fs.ErrNotExist] and [fs.ErrExist]
// where those apply.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/beamtally/beamtally/io/storage/driver"
)

// These are documented in package driver, which the back ends share.
type (
	// FileSystem is the storage behind one scheme and authority.
	FileSystem = driver.FileSystem
	// A Path is a resolved, absolute location.
	Path = driver.Path
	// Info describes a file or folder.
	Info = driver.Info
	// Kind tells how an entry can be read.
	Kind = driver.Kind
	// WriteOptions tunes a Write.
	WriteOptions = driver.WriteOptions
)

// The kinds of entry.
const (
	File        = driver.File
	Folder      = driver.Folder
	Pipe        = driver.Pipe
	GzipEncoded = driver.GzipEncoded
)

// Stdin is the standard input of this process.
const Stdin = driver.Stdin

// ToEnd is the length that makes Open read all that there is.
const ToEnd = driver.ToEnd

// TraitsOf tells how files differs from a disk.
func TraitsOf(files FileSystem) driver.Traits {
	if describer, ok := files.(driver.Describer); ok {
		return describer.Traits()
	}
	return driver.Traits{}
}

// Pin returns a listed file with the size and version to read it by. On HDFS, that
// is the flushed size of a file that is still open. On a local disk, the file may
// then grow, and is still read to this size.
func Pin(ctx context.Context, files FileSystem, file Info) (Info, error) {
	if pinner, ok := files.(driver.Pinner); ok && file.Kind == File && file.Unsupported == "" {
		return pinner.Pin(ctx, file)
	}
	return file, nil
}

// ReadFile returns the content of a small file.
func ReadFile(ctx context.Context, files FileSystem, path Path) ([]byte, error) {
	r, err := files.Open(ctx, Info{Path: path}, 0, ToEnd)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// WriteFile stores content as a file, whole or not at all.
func WriteFile(ctx context.Context, files FileSystem, path Path, options WriteOptions, content []byte) error {
	return files.Write(ctx, path, options, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Exists reports whether there is anything at path.
func Exists(ctx context.Context, files FileSystem, path Path) (bool, error) {
	_, err := files.Stat(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// MkdirAll makes dir and its missing parents, and returns those that it made,
// outermost first, even on error. It refuses a place that is [Info.Unsupported].
func MkdirAll(ctx context.Context, files FileSystem, dir Path) ([]Path, error) {
	info, err := files.Stat(ctx, dir)
	switch {
	case err == nil && info.Kind != Folder:
		return nil, fmt.Errorf("%s is a file, where a folder is needed", dir)
	case err == nil && info.Unsupported != "":
		return nil, fmt.Errorf("cannot write in %s: %s", dir, info.Unsupported)
	case !errors.Is(err, fs.ErrNotExist) || dir.IsRoot():
		return nil, err
	}
	made, err := MkdirAll(ctx, files, dir.Dir())
	// In a flat store no parent is needed, and the rights may end at this folder.
	if err != nil && (!TraitsOf(files).Flat || !errors.Is(err, fs.ErrPermission)) {
		return made, err
	}
	return append(made, dir), files.Mkdir(ctx, dir, fs.ModePerm)
}

// Name puts path before an error that arose in reading it, unless that has a name.
func Name(path Path, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); named || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}
