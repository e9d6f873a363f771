// Package flat lays folders over a store of objects. A folder is a prefix that ends in a slash.
package flat

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/io/storage/driver"
)

// A Store is one bucket of a service. Its errors match those of package fs where they apply. An empty
// version stands for any, and an object of another version counts as missing.
type Store interface {
	Head(ctx context.Context, name string) (Object, error)
	// List visits what starts with a prefix, until visit returns false. It asks for so many at once.
	List(ctx context.Context, prefix, delimiter string, atOnce int, visit func(Object) bool) error
	// Get is never asked for no bytes.
	Get(ctx context.Context, name, version string, offset, length int64) (io.ReadCloser, error)
	Put(ctx context.Context, name string, options driver.WriteOptions, mustBeNew bool) Upload
	// Copy gives the target a new version, also if that is the source.
	Copy(ctx context.Context, name, version, to string) error
	// Delete need not fail for an object that is missing.
	Delete(ctx context.Context, name, version string) error
	// AbandonUploads frees what unfinished uploads below a prefix hold.
	AbandonUploads(ctx context.Context, prefix string) error
	SetLabel(ctx context.Context, name string, label []byte) error
}

// A Mover is a [Store] that can rename an object in one step, and then bills for no deleted copy.
type Mover interface {
	// Move tries once. Its error matches [errors.ErrUnsupported] if nothing was moved, but a copy may work.
	Move(ctx context.Context, name, version, to string) error
}

// An Upload becomes an object when it is closed.
type Upload interface {
	io.WriteCloser
	// Abandon does nothing after a Close that has succeeded.
	Abandon()
}

// An Object is what a [Store] tells of one, or of a common prefix.
type Object struct {
	Name     string
	IsPrefix bool
	Size     int64
	Modified time.Time
	Version  string
	// These need only be set by Head, and Checksum only by a [Mover].
	Checksum    uint32
	GzipEncoded bool
	Label       []byte
}

const (
	pageSize      = 1000
	parallelCalls = 16
)

// A Bucket is the [driver.FileSystem] of a store.
type Bucket struct {
	Store Store
	// Service names it in messages.
	Service string
	// KeepsFolders is set if a folder may outlive its last object.
	KeepsFolders bool
}

func nameOf(path driver.Path) string { return path.InOrigin()[1:] }

func infoOf(object Object, beside driver.Path) driver.Info {
	root := driver.Path(beside.Origin() + "/")
	if object.IsPrefix {
		return driver.Info{Path: root + driver.Path(strings.TrimSuffix(object.Name, "/")), Kind: driver.Folder, Mode: 0o700}
	}
	info := driver.Info{Path: root + driver.Path(object.Name), Mode: 0o600, Replicas: 1, Size: object.Size, Modified: object.Modified, Version: object.Version}
	if object.GzipEncoded {
		info.Kind = driver.GzipEncoded
	}
	return info
}

func (b Bucket) head(ctx context.Context, op string, path driver.Path) (object Object, err error) {
	err = b.call(ctx, op, path, func(ctx context.Context) error {
		object, err = b.Store.Head(ctx, nameOf(path))
		return err
	})
	return object, err
}

func (b Bucket) Stat(ctx context.Context, path driver.Path) (driver.Info, error) {
	found := nameOf(path) == ""
	var headErr error
	if !found {
		var object Object
		// Who has rights on team/ has none on an object called team.
		if object, headErr = b.head(ctx, "stat", path); !errors.Is(headErr, fs.ErrNotExist) && !errors.Is(headErr, fs.ErrPermission) {
			return infoOf(object, path), headErr
		}
	}
	err := b.walk(ctx, path, "", "/", 1, func(Object) bool { found = true; return false })
	if err == nil && !found {
		err = driver.PathError("stat", path, fs.ErrNotExist)
	}
	// And who may only read objects must still learn that one is missing.
	if errors.Is(err, fs.ErrPermission) && headErr != nil {
		err = headErr
	}
	return driver.Info{Path: path, Kind: driver.Folder, Mode: 0o700}, err
}

// walk visits what lies below dir and starts with a prefix there, until visit returns false.
func (b Bucket) walk(ctx context.Context, dir driver.Path, prefix, delimiter string, atOnce int, visit func(Object) bool) error {
	w := b.newWatchdog(ctx)
	defer w.stop()
	err := b.Store.List(w.ctx, nameOf(dir.Join(prefix)), delimiter, atOnce, func(object Object) bool {
		_ = w.disarm(nil)
		defer w.arm()
		return visit(object)
	})
	return driver.PathError("list", dir, w.disarm(err))
}

func (b Bucket) List(ctx context.Context, dir driver.Path) ([]driver.Info, error) {
	return b.ListPrefix(ctx, dir, "")
}

func (b Bucket) ListPrefix(ctx context.Context, dir driver.Path, prefix string) ([]driver.Info, error) {
	var infos []driver.Info
	self, found := nameOf(dir.Join("")), nameOf(dir) == "" || prefix != ""
	err := b.walk(ctx, dir, prefix, "/", pageSize, func(object Object) bool {
		found = true
		// Consoles and Hadoop mark a folder with an empty object of its name.
		if object.Name != self {
			info := infoOf(object, dir)
			if object.Name == self+"/" {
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

func (b Bucket) Open(ctx context.Context, file driver.Info, offset, length int64) (io.ReadCloser, error) {
	if length == 0 { // the services refuse an empty range
		return io.NopCloser(strings.NewReader("")), nil
	}
	w := b.newWatchdog(ctx)
	asked := length
	if offset == 0 && length == file.Size { // a range would come without a checksum
		asked = driver.ToEnd
	}
	r, err := b.Store.Get(w.ctx, nameOf(file.Path), file.Version, offset, asked)
	if err = w.disarm(err); err != nil {
		w.stop()
		if file.Version != "" && errors.Is(err, fs.ErrNotExist) {
			err = driver.ErrReplaced
		}
		return nil, driver.PathError("open", file.Path, err)
	}
	if asked != length {
		r = &wholeReader{r, length}
	}
	return driver.Exactly(watchedReader{r, w}, file.Path, length), nil
}

func (b Bucket) Write(ctx context.Context, path driver.Path, options driver.WriteOptions, fill func(io.Writer) error) error {
	return b.upload(ctx, path, options, false, fill)
}

func (b Bucket) Create(ctx context.Context, path driver.Path, content []byte) error {
	return b.upload(ctx, path, driver.WriteOptions{SizeHint: int64(len(content))}, true, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func (b Bucket) upload(ctx context.Context, path driver.Path, options driver.WriteOptions, mustBeNew bool, fill func(io.Writer) error) error {
	w := b.newWatchdog(ctx)
	defer w.stop()
	upload := b.Store.Put(w.ctx, nameOf(path), options, mustBeNew)
	defer upload.Abandon()
	_ = w.disarm(nil)
	if err := fill(&driver.NamedWriter{Writer: watchedWriter{upload, w}, Path: path}); err != nil {
		return err
	}
	w.arm()
	return driver.PathError("write", path, w.disarm(upload.Close()))
}

func (Bucket) Traits() driver.Traits { return driver.Traits{Flat: true} }

func (b Bucket) SetLabel(ctx context.Context, file driver.Path, label []byte) error {
	return b.call(ctx, "label", file, func(ctx context.Context) error { return b.Store.SetLabel(ctx, nameOf(file), label) })
}

func (b Bucket) Label(ctx context.Context, file driver.Path) ([]byte, error) {
	object, err := b.head(ctx, "read the label of", file)
	return object.Label, err
}

func (Bucket) Mkdir(context.Context, driver.Path, fs.FileMode) error { return nil }

func (Bucket) Sync(context.Context, driver.Path) error { return nil }

func (b Bucket) eachBelow(ctx context.Context, dir driver.Path, do func(context.Context, driver.Info) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCalls)
	err := b.walk(ctx, dir, "", "", pageSize, func(object Object) bool {
		group.Go(func() error { return do(groupCtx, infoOf(object, dir)) })
		return groupCtx.Err() == nil
	})
	return errors.Join(err, group.Wait())
}

func (b Bucket) Remove(ctx context.Context, path driver.Path) error {
	_, err := b.head(ctx, "remove", path)
	if err == nil {
		return b.remove(ctx, driver.Info{Path: path})
	}
	if errors.Is(err, fs.ErrNotExist) && b.prune(ctx, path) {
		return nil
	}
	return err
}

// prune removes a folder that holds nothing but such folders, and reports whether there was one. Some
// servers go on listing those. It does what it can, since they hold no data.
func (b Bucket) prune(ctx context.Context, dir driver.Path) bool {
	if !b.KeepsFolders || dir.IsRoot() {
		return false
	}
	dir = driver.Path(strings.TrimSuffix(string(dir), "/"))
	// SeaweedFS leaves an empty folder out if the prefix is all of its name.
	_, last := utf8.DecodeLastRuneInString(dir.Base())
	beside, _ := b.ListPrefix(ctx, dir.Dir(), dir.Base()[:len(dir.Base())-last])
	return slices.ContainsFunc(beside, func(entry driver.Info) bool { return entry.Path == dir && entry.Kind == driver.Folder }) && b.pruneListed(ctx, dir)
}

func (b Bucket) pruneListed(ctx context.Context, dir driver.Path) bool {
	entries, err := b.List(ctx, dir)
	isKept := func(entry driver.Info) bool {
		return entry.Kind != driver.Folder || entry.Unsupported != "" || !b.pruneListed(ctx, entry.Path)
	}
	return driver.IgnoreMissing(err) == nil && !slices.ContainsFunc(entries, isKept) && b.remove(ctx, driver.Info{Path: dir.Join("")}) == nil
}

func (b Bucket) remove(ctx context.Context, file driver.Info) error {
	return driver.IgnoreMissing(b.call(ctx, "remove", file.Path, func(ctx context.Context) error { return b.Store.Delete(ctx, nameOf(file.Path), "") }))
}

func (b Bucket) RemoveAll(ctx context.Context, path driver.Path) error {
	// The rights may be only for the folder.
	if _, err := b.head(ctx, "remove", path); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		if err = cmp.Or(err, b.remove(ctx, driver.Info{Path: path})); err != nil {
			return err
		}
	}
	if err := b.eachBelow(ctx, path, b.remove); err != nil {
		return err
	}
	b.prune(ctx, path)
	return b.call(ctx, "remove", path, func(ctx context.Context) error { return b.Store.AbandonUploads(ctx, nameOf(path.Join(""))) })
}
