// Package hdfsio registers hdfs:// with Beam, for textio, fileio and the like:
//
//	import _ "github.com/beamtally/beamtally/io/hdfsio"
//
//	lines := textio.Read(s, "hdfs://namenode:8020/logs/*.txt")
//
// Each process takes its Hadoop configuration and user from its own environment.
package hdfsio

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/beamtally/beamtally/io/storage"
)

func init() {
	filesystem.Register("hdfs", func(context.Context) filesystem.Interface {
		config, err := storage.FromEnvironment()
		return fileSystem{config, err}
	})
}

type fileSystem struct {
	config storage.Config
	// Beam gives a file system no way to fail but its first use.
	configErr error
}

var (
	_ filesystem.LastModifiedGetter = fileSystem{}
	_ filesystem.Remover            = fileSystem{}
	_ filesystem.Renamer            = fileSystem{}
)

func (fileSystem) Close() error { return nil }

func (f fileSystem) resolve(name string) (storage.FileSystem, storage.Path, error) {
	path, err := f.config.Resolve(name)
	if err = errors.Join(f.configErr, err); err != nil {
		return nil, "", err
	}
	files, err := f.config.FileSystem(path)
	return files, path, err
}

func (f fileSystem) stat(ctx context.Context, name string) (storage.FileSystem, storage.Info, error) {
	files, path, err := f.resolve(name)
	if err != nil {
		return nil, storage.Info{}, err
	}
	info, err := files.Stat(ctx, path)
	return files, info, err
}

func (f fileSystem) List(ctx context.Context, glob string) (names []string, err error) {
	if f.configErr != nil {
		return nil, f.configErr
	}
	matches, _, err := f.config.Glob(ctx, glob)
	for _, match := range matches {
		if match.Kind != storage.Folder {
			names = append(names, string(match.Path))
		}
	}
	return names, err
}

func (f fileSystem) OpenRead(ctx context.Context, name string) (io.ReadCloser, error) {
	files, info, err := f.stat(ctx, name)
	if err != nil {
		return nil, err
	}
	return files.Open(ctx, info, 0, info.Size)
}

func (f fileSystem) OpenWrite(ctx context.Context, name string) (io.WriteCloser, error) {
	files, path, err := f.resolve(name)
	if err != nil {
		return nil, err
	}
	if _, err := storage.MkdirAll(ctx, files, path.Dir()); err != nil {
		return nil, err
	}
	spool, err := storage.NewSpool()
	if err != nil {
		return nil, err
	}
	return spooled{spool, func() error {
		return files.Write(ctx, path, storage.WriteOptions{SizeHint: spool.Size()}, spool.Replay)
	}}, nil
}

func (f fileSystem) Size(ctx context.Context, name string) (int64, error) {
	_, info, err := f.stat(ctx, name)
	return info.Size, err
}

func (f fileSystem) LastModified(ctx context.Context, name string) (time.Time, error) {
	_, info, err := f.stat(ctx, name)
	return info.Modified, err
}

func (f fileSystem) Remove(ctx context.Context, name string) error {
	files, path, err := f.resolve(name)
	if err != nil {
		return err
	}
	return files.Remove(ctx, path)
}

func (f fileSystem) Rename(ctx context.Context, from, to string) error {
	files, info, err := f.stat(ctx, from)
	if err != nil {
		return err
	}
	target, err := f.config.Resolve(to)
	if err != nil {
		return err
	}
	if target.Origin() != info.Path.Origin() {
		return errors.New("cannot rename " + from + " to another file system")
	}
	return files.Rename(ctx, info, target)
}

// spooled holds what is written in a local file until Close, because a write that
// meets a dead DataNode has to start again from its first byte.
type spooled struct {
	*storage.Spool
	upload func() error
}

func (s spooled) Close() error { return errors.Join(s.upload(), s.Spool.Close()) }
