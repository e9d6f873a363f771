// Package storage gives local disks, HDFS and Cloud Storage one small interface,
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
	"slices"
	"time"
)

// FileSystem is the storage behind one scheme and authority. It is safe for
// concurrent use.
//
// On Cloud Storage a folder exists while something is in it, so Mkdir does
// nothing there and no call needs a parent.
type FileSystem interface {
	// Stat describes a file or folder, following links.
	Stat(ctx context.Context, path Path) (Info, error)
	// List describes what a folder holds, sorted by name.
	List(ctx context.Context, dir Path) ([]Info, error)
	// Open reads exactly length bytes from offset, or to the end if length is
	// [ToEnd]. It fails if the file is shorter, or is no longer file.Version.
	Open(ctx context.Context, file Info, offset, length int64) (io.ReadCloser, error)
	// Write stores what fill writes, replacing any file at path. The file appears
	// whole or not at all. After a fault of the storage, fill may be called again.
	Write(ctx context.Context, path Path, options WriteOptions, fill func(io.Writer) error) error
	// Create makes a small file that must not exist. Of racing calls, one succeeds.
	Create(ctx context.Context, path Path, content []byte) error
	// Mkdir makes a folder within an existing one, unless it is there.
	Mkdir(ctx context.Context, dir Path, mode fs.FileMode) error
	// Rename moves a file or folder within the file system, replacing a file.
	Rename(ctx context.Context, from Info, to Path) error
	// Remove deletes a file or an empty folder.
	Remove(ctx context.Context, path Path) error
	// RemoveAll deletes path with all that it holds, if it exists.
	RemoveAll(ctx context.Context, path Path) error
	// Sync makes earlier changes to a folder's entries survive a power cut.
	Sync(ctx context.Context, dir Path) error
}

// ToEnd is the length that makes Open read all that there is.
const ToEnd = -1

// Kind tells how an entry can be read.
type Kind uint8

// The kinds of entry.
const (
	// File can be read from any offset.
	File Kind = iota
	// Folder can be listed.
	Folder
	// Pipe can be read once, from its start, and only by this process.
	Pipe
	// GzipEncoded is an object with Content-Encoding: gzip. Open and Size give its
	// stored, compressed bytes.
	GzipEncoded
)

// Info describes a file or folder.
type Info struct {
	Path Path
	Kind Kind
	// Link is set if Path is a symbolic link. The other fields describe its target.
	Link     bool
	Mode     fs.FileMode
	Replicas int
	Size     int64
	Modified time.Time
	// Version changes when the file is replaced. Zero stands for any version.
	Version uint64
	// Owner and Group are empty where the storage has none.
	Owner, Group string
	// Unsupported, if not empty, says why the entry cannot be read or written in.
	Unsupported string
}

// Length returns what to ask [FileSystem.Open] for to read the whole file as it was
// listed. Only the end tells for a pipe, or for a file under /proc, which claims to
// be empty.
func (i Info) Length() int64 {
	if i.Kind == Pipe || i.Size == 0 && i.Path.IsLocal() {
		return ToEnd
	}
	return i.Size
}

// CheckLoop refuses a folder that is a link to one of those it was reached through.
func (i Info) CheckLoop(ancestors []Path) error {
	if i.Link && slices.ContainsFunc(ancestors, i.Path.Contains) {
		return fmt.Errorf("%s is a link to a folder that holds it, so reading would never end", i.Path)
	}
	return nil
}

// WriteOptions tunes a Write.
type WriteOptions struct {
	// SizeHint is roughly how much will be written, if that is known.
	SizeHint int64
	// Temporary skips the wait for the disk, for data that dies with its job.
	Temporary bool
	// Private keeps a new local file from other users. One that replaces a private
	// file is private in any case.
	Private bool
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
	case !errors.Is(err, fs.ErrNotExist) || dir.Dir() == dir:
		return nil, err
	}
	made, err := MkdirAll(ctx, files, dir.Dir())
	if err != nil {
		return made, err
	}
	return append(made, dir), files.Mkdir(ctx, dir, fs.ModePerm)
}

var (
	errShrank   = errors.New("the file became shorter while it was being read")
	errReplaced = errors.New("the file was replaced or removed after it was listed")
)

// Name puts path before an error that arose in reading it, unless that has a name.
func Name(path Path, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); named || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// pathError names the operation and the full path, once. It returns nil for nil.
func pathError(op string, path Path, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: path.String(), Err: err}
}

// rangeReader holds a back end's reader to the length that was asked for.
type rangeReader struct {
	io.ReadCloser
	path Path
	left int64
}

func (r *rangeReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	if r.left != ToEnd {
		p = p[:min(int64(len(p)), r.left)]
	}
	n, err := r.ReadCloser.Read(p)
	if r.left != ToEnd {
		r.left -= int64(n)
	}
	if errors.Is(err, io.EOF) {
		if r.left <= 0 {
			return n, io.EOF
		}
		err = errShrank
	}
	return n, pathError("read", r.path, err)
}

// namedWriter puts the file's name on the errors of a back end's writer, and
// remembers them, to tell a fault of the storage from one of its caller.
type namedWriter struct {
	io.Writer
	path    Path
	written int64
	failure error
}

func (w *namedWriter) Write(p []byte) (int, error) {
	if len(p) == 0 { // HDFS's client would start a block that no DataNode ever reports
		return 0, w.failure
	}
	n, err := w.Writer.Write(p)
	w.written += int64(n)
	if err != nil {
		w.failure = pathError("write", w.path, err)
	}
	return n, w.failure
}
