package driver

import (
	"errors"
	"io"
	"io/fs"
)

// What a read fails with when its file is no longer as it was listed.
var (
	ErrShrank   = errors.New("the file became shorter while it was being read")
	ErrReplaced = errors.New("the file was replaced or removed after it was listed")
)

// PathError names the operation and the full path, once. It returns nil for nil.
func PathError(op string, path Path, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: path.String(), Err: err}
}

// IgnoreMissing returns nil in place of [fs.ErrNotExist].
func IgnoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Exactly holds a back end's reader to the length that was asked for.
func Exactly(r io.ReadCloser, path Path, length int64) io.ReadCloser {
	return &rangeReader{r, path, length}
}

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
		err = ErrShrank
	}
	return n, PathError("read", r.path, err)
}

// NamedWriter puts the file's name on the errors of a back end's writer, and
// remembers them, to tell a fault of the storage from one of its caller.
type NamedWriter struct {
	io.Writer
	Path    Path
	Written int64
	Failure error
}

func (w *NamedWriter) Write(p []byte) (int, error) {
	if len(p) == 0 { // HDFS's client would start a block that no DataNode ever reports
		return 0, w.Failure
	}
	n, err := w.Writer.Write(p)
	w.Written += int64(n)
	if err != nil {
		w.Failure = PathError("write", w.Path, err)
	}
	return n, w.Failure
}
