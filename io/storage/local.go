package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// local is the file system of this machine.
type local struct{}

func (local) Stat(_ context.Context, path Path) (Info, error) {
	stat, err := os.Lstat(string(path))
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Info{}, pathError("stat", path, err)
	}
	info := Info{Path: path, Link: stat.Mode()&fs.ModeSymlink != 0, Replicas: 1}
	if info.Link {
		if stat, err = os.Stat(string(path)); err != nil {
			info.Unsupported = "it is a link that leads nowhere: " + errors.Unwrap(err).Error()
			return info, nil
		}
	}
	info.Mode, info.Modified = stat.Mode().Perm(), stat.ModTime()
	info.Version, info.Owner, info.Group = identity(stat)
	switch {
	case stat.IsDir():
		info.Kind = Folder
	case stat.Mode().IsRegular():
		info.Size = stat.Size()
	default:
		info.Kind = Pipe
	}
	return info, nil
}

func (l local) List(ctx context.Context, dir Path) ([]Info, error) {
	entries, err := os.ReadDir(string(dir))
	if err != nil {
		return nil, pathError("list", dir, err)
	}
	infos := make([]Info, 0, len(entries))
	for _, entry := range entries {
		info, err := l.Stat(ctx, dir.Join(entry.Name()))
		if err == nil {
			infos = append(infos, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return infos, nil
}

func (local) Open(_ context.Context, file Info, offset, length int64) (io.ReadCloser, error) {
	if file.Path == Stdin {
		widenPipe(os.Stdin)
		return &rangeReader{io.NopCloser(os.Stdin), Stdin, length}, nil
	}
	f, err := os.Open(string(file.Path))
	if err != nil {
		return nil, pathError("open", file.Path, err)
	}
	if file.Kind == Pipe {
		widenPipe(f)
	} else if err := seekVersion(f, file.Version, offset); err != nil {
		_ = f.Close()
		return nil, pathError("open", file.Path, err)
	}
	return &rangeReader{f, file.Path, length}, nil
}

func seekVersion(f *os.File, want uint64, offset int64) error {
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	if version, _, _ := identity(stat); want != 0 && version != want {
		return errReplaced
	}
	if offset > 0 {
		_, err = f.Seek(offset, io.SeekStart)
	}
	return err
}

func (local) Write(ctx context.Context, path Path, options WriteOptions, fill func(io.Writer) error) (err error) {
	unfinished := string(path.unfinished())
	mode := fs.FileMode(0o666)
	if replaced, err := os.Stat(string(path)); err == nil {
		mode = replaced.Mode().Perm() | 0o600
	}
	if options.Private {
		mode &= 0o700
	}
	f, err := os.OpenFile(unfinished, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return pathError("create", path, err)
	}
	defer func() {
		if err != nil {
			_ = f.Close()
			_ = os.Remove(unfinished)
		}
	}()
	fillFile := func(w io.Writer) error { return fill(&namedWriter{Writer: w, path: path}) }
	if options.Temporary {
		err = fillFile(f)
	} else {
		err = writeDurably(f, path, options.SizeHint, fillFile)
	}
	if err != nil {
		return err
	}
	if err = errors.Join(f.Close(), ctx.Err()); err == nil {
		err = os.Rename(unfinished, string(path))
	}
	return pathError("write", path, unwrapLink(err))
}

func (local) Create(_ context.Context, path Path, content []byte) error {
	f, err := os.OpenFile(string(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return pathError("create", path, err)
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(string(path))
	}
	return pathError("create", path, err)
}

func (local) Mkdir(_ context.Context, dir Path, mode fs.FileMode) error {
	if err := os.Mkdir(string(dir), mode); !errors.Is(err, fs.ErrExist) {
		return pathError("mkdir", dir, err)
	}
	return nil
}

func (local) Rename(_ context.Context, from Info, to Path) error {
	return pathError("move "+string(from.Path)+" to", to, unwrapLink(os.Rename(string(from.Path), string(to))))
}

func unwrapLink(err error) error {
	if link, ok := errors.AsType[*os.LinkError](err); ok {
		return link.Err
	}
	return err
}

func (local) Remove(_ context.Context, path Path) error {
	return pathError("remove", path, os.Remove(string(path)))
}

func (local) RemoveAll(_ context.Context, path Path) error {
	return pathError("remove", path, os.RemoveAll(string(path)))
}

func (local) Sync(_ context.Context, dir Path) error {
	return pathError("sync", dir, syncFolder(string(dir)))
}
