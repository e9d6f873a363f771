package pipelines_test

import (
	"context"
	"io"
	"io/fs"
	"sync/atomic"

	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// faulty:// is another file system, with a hook on each operation.
const faultyOrigin = "faulty://test"

func init() {
	storage.Register("faulty", func(storage.Config, string) (storage.FileSystem, error) {
		f := *currentFaulty.Load()
		if storage.TraitsOf(f.files).Flat {
			return faultyBucket{f}, nil
		}
		return f, nil
	})
}

var currentFaulty atomic.Pointer[faulty]

type faulty struct {
	files storage.FileSystem
	// origin is that of files.
	origin string
	// hook runs each operation, or fails in its place, or both.
	hook func(name string, path storage.Path, operation func() error) error
	// repeatsWrites begins each file three times, as HDFS may: a DataNode fails early, and another at the end.
	repeatsWrites bool
}

func (f faulty) inner(path storage.Path) storage.Path {
	return storage.Path(f.origin + path.InOrigin())
}

func (f faulty) Stat(ctx context.Context, path storage.Path) (info storage.Info, err error) {
	err = f.hook("stat", path, func() error { info, err = f.files.Stat(ctx, f.inner(path)); return err })
	info.Path = path
	return info, err
}

func (f faulty) List(ctx context.Context, dir storage.Path) (infos []storage.Info, err error) {
	if err = f.hook("list", dir, func() error { infos, err = f.files.List(ctx, f.inner(dir)); return err }); err != nil {
		return nil, err
	}
	for i := range infos {
		infos[i].Path = dir.Join(infos[i].Path.Base())
	}
	return infos, nil
}

func (f faulty) Open(ctx context.Context, file storage.Info, offset, length int64) (io.ReadCloser, error) {
	if err := f.hook("open", file.Path, func() error { return nil }); err != nil {
		return nil, err
	}
	path := file.Path
	file.Path = f.inner(path)
	r, err := f.files.Open(ctx, file, offset, length)
	if err != nil {
		return nil, err
	}
	return faultyReader{r, f, path}, nil
}

type faultyReader struct {
	io.ReadCloser
	faulty
	path storage.Path
}

func (r faultyReader) Read(p []byte) (n int, err error) {
	err = r.hook("read", r.path, func() error { n, err = r.ReadCloser.Read(p); return err })
	return n, err
}

func (f faulty) Write(ctx context.Context, path storage.Path, options storage.WriteOptions, fill func(io.Writer) error) error {
	return f.hook("write", path, func() error {
		return f.files.Write(ctx, f.inner(path), options, func(w io.Writer) error {
			if f.repeatsWrites {
				_ = fill(brokenWriter{})
				if err := fill(io.Discard); err != nil {
					return err
				}
			}
			return fill(faultyWriter{w, f, path})
		})
	})
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

type faultyWriter struct {
	io.Writer
	faulty faulty
	path   storage.Path
}

func (w faultyWriter) Write(p []byte) (n int, err error) {
	err = w.faulty.hook("append", w.path, func() error { n, err = w.Writer.Write(p); return err })
	return n, err
}

func (f faulty) Create(ctx context.Context, path storage.Path, content []byte) error {
	return f.hook("create", path, func() error { return f.files.Create(ctx, f.inner(path), content) })
}

func (f faulty) Mkdir(ctx context.Context, dir storage.Path, mode fs.FileMode) error {
	return f.hook("mkdir", dir, func() error { return f.files.Mkdir(ctx, f.inner(dir), mode) })
}

func (f faulty) Rename(ctx context.Context, from storage.Info, to storage.Path) error {
	from.Path = f.inner(from.Path)
	return f.hook("rename", to, func() error { return f.files.Rename(ctx, from, f.inner(to)) })
}

func (f faulty) Remove(ctx context.Context, path storage.Path) error {
	return f.hook("remove", path, func() error { return f.files.Remove(ctx, f.inner(path)) })
}

func (f faulty) RemoveAll(ctx context.Context, path storage.Path) error {
	return f.hook("remove all", path, func() error { return f.files.RemoveAll(ctx, f.inner(path)) })
}

func (f faulty) Sync(ctx context.Context, dir storage.Path) error {
	return f.hook("sync", dir, func() error { return f.files.Sync(ctx, f.inner(dir)) })
}

// faultyBucket passes on what a bucket has and a disk lacks.
type faultyBucket struct{ faulty }

func (f faultyBucket) Traits() driver.Traits { return storage.TraitsOf(f.files) }

func (f faultyBucket) SetLabel(ctx context.Context, file storage.Path, label []byte) error {
	return f.hook("set label", file, func() error { return f.files.(driver.Labeler).SetLabel(ctx, f.inner(file), label) })
}

func (f faultyBucket) Label(ctx context.Context, file storage.Path) (label []byte, err error) {
	err = f.hook("label", file, func() error { label, err = f.files.(driver.Labeler).Label(ctx, f.inner(file)); return err })
	return label, err
}
