// Package local is the file system of this machine.
package local

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/beamtally/beamtally/io/storage/driver"
)

// Disk is all that is mounted here.
type Disk struct{}

func (Disk) Stat(_ context.Context, path driver.Path) (driver.Info, error) {
	stat, err := os.Lstat(string(path))
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return driver.Info{}, driver.PathError("stat", path, err)
	}
	info := driver.Info{Path: path, Link: isLink(path, stat), Replicas: 1}
	if info.Link {
		if stat, err = os.Stat(string(path)); err != nil {
			info.Unsupported = "it is a link that leads nowhere: " + errors.Unwrap(err).Error()
			return info, nil
		}
	}
	info.Mode, info.Modified = stat.Mode().Perm(), stat.ModTime()
	info.Owner, info.Group = owners(stat)
	switch {
	case stat.IsDir():
		info.Kind = driver.Folder
	case (stat.Mode() &^ fs.ModeIrregular).IsRegular(): // as is a file that Windows fetches on demand
		info.Size, info.Version = stat.Size(), versionOf(stat).String()
	default:
		info.Kind = driver.Pipe
	}
	return info, nil
}

// isLink is also true for a junction on Windows, which Go calls irregular.
func isLink(path driver.Path, stat fs.FileInfo) bool {
	if stat.Mode()&fs.ModeIrregular == 0 {
		return stat.Mode()&fs.ModeSymlink != 0
	}
	_, err := os.Readlink(string(path))
	return err == nil
}

func (d Disk) List(ctx context.Context, dir driver.Path) (infos []driver.Info, err error) {
	// An entry that has vanished may have been renamed, which a second look shows.
	for range 3 {
		var vanished bool
		if infos, vanished, err = d.listOnce(ctx, dir); !vanished {
			break
		}
	}
	return infos, err
}

func (d Disk) listOnce(ctx context.Context, dir driver.Path) (infos []driver.Info, vanished bool, err error) {
	entries, err := os.ReadDir(string(dir))
	if err != nil {
		return nil, false, driver.PathError("list", dir, err)
	}
	infos = make([]driver.Info, 0, len(entries))
	for _, entry := range entries {
		switch info, err := d.Stat(ctx, dir.Join(entry.Name())); {
		case errors.Is(err, fs.ErrNotExist):
			vanished = true
		case err != nil:
			return nil, false, err
		default:
			infos = append(infos, info)
		}
	}
	return infos, vanished, nil
}

func (Disk) Open(_ context.Context, file driver.Info, offset, length int64) (io.ReadCloser, error) {
	if file.Path == driver.Stdin {
		widenPipe(os.Stdin)
		return driver.Exactly(io.NopCloser(os.Stdin), driver.Stdin, length), nil
	}
	f, err := os.Open(string(file.Path))
	if err != nil {
		return nil, driver.PathError("open", file.Path, err)
	}
	r := &unchangedReader{File: f}
	if file.Kind == driver.Pipe {
		widenPipe(f)
	} else if err := r.start(file.Version, offset); err != nil {
		_ = f.Close()
		return nil, driver.PathError("open", file.Path, err)
	}
	return driver.Exactly(r, file.Path, length), nil
}

func (Disk) Write(ctx context.Context, path driver.Path, options driver.WriteOptions, fill func(io.Writer) error) (err error) {
	unfinished := string(path.Unfinished())
	mode := fs.FileMode(0o666)
	if replaced, err := os.Stat(string(path)); err == nil {
		mode = replaced.Mode().Perm() | 0o600
	}
	if options.Private {
		mode &= 0o700
	}
	f, err := os.OpenFile(unfinished, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return driver.PathError("create", path, err)
	}
	defer func() {
		if err != nil {
			_ = f.Close()
			_ = os.Remove(unfinished)
		}
	}()
	fillFile := func(w io.Writer) error { return fill(&driver.NamedWriter{Writer: w, Path: path}) }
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
	return driver.PathError("write", path, unwrapLink(err))
}

func (Disk) Create(_ context.Context, path driver.Path, content []byte) error {
	f, err := os.OpenFile(string(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return driver.PathError("create", path, err)
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(string(path))
	}
	return driver.PathError("create", path, err)
}

func (Disk) Mkdir(_ context.Context, dir driver.Path, mode fs.FileMode) error {
	if err := os.Mkdir(string(dir), mode); !errors.Is(err, fs.ErrExist) {
		return driver.PathError("mkdir", dir, err)
	}
	return nil
}

func (d Disk) Rename(ctx context.Context, from driver.Info, to driver.Path) error {
	op := "move " + string(from.Path) + " to"
	if from.Version != "" {
		if now, err := d.Stat(ctx, from.Path); err == nil && parseVersion(now.Version).inode != parseVersion(from.Version).inode {
			return driver.PathError(op, to, fs.ErrNotExist)
		}
	}
	return driver.PathError(op, to, unwrapLink(os.Rename(string(from.Path), string(to))))
}

func (Disk) Chmod(_ context.Context, path driver.Path, mode fs.FileMode) error {
	return driver.PathError("set the permissions of", path, os.Chmod(string(path), mode))
}

func unwrapLink(err error) error {
	if link, ok := errors.AsType[*os.LinkError](err); ok {
		return link.Err
	}
	return err
}

func (Disk) Remove(_ context.Context, path driver.Path) error {
	return driver.PathError("remove", path, os.Remove(string(path)))
}

func (Disk) RemoveAll(_ context.Context, path driver.Path) error {
	return driver.PathError("remove", path, os.RemoveAll(string(path)))
}

func (Disk) Sync(_ context.Context, dir driver.Path) error {
	return driver.PathError("sync", dir, syncFolder(string(dir)))
}
