package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

func hdfsInfo(path Path, stat fs.FileInfo) Info {
	status := stat.Sys().(*hdfs.FileStatus)
	info := Info{
		Path: path, Mode: stat.Mode().Perm(), Replicas: int(status.GetBlockReplication()), Size: stat.Size(),
		Modified: stat.ModTime(), Version: status.GetFileId(), Owner: status.GetOwner(), Group: status.GetGroup(),
	}
	if stat.IsDir() {
		info.Kind = Folder
	}
	switch {
	case status.GetEcPolicy() != nil:
		info.Unsupported = "it uses erasure coding, which is not supported; use a folder with replication"
	case status.GetFileEncryptionInfo() != nil, status.GetFlags()&hasEncryption != 0:
		info.Unsupported = "it is in an encryption zone, which is not supported"
	}
	return info
}

// hasEncryption is HAS_CRYPT among the flags of HdfsFileStatusProto.
const hasEncryption = 0x02

func (c *cluster) Stat(ctx context.Context, path Path) (info Info, err error) {
	err = c.call(ctx, "stat", path, func(client *hdfs.Client, _ bool) error {
		stat, err := client.Stat(path.InOrigin())
		if err == nil {
			info = hdfsInfo(path, stat)
		}
		return err
	})
	return info, err
}

func (c *cluster) List(ctx context.Context, dir Path) (infos []Info, err error) {
	err = c.call(ctx, "list", dir, func(client *hdfs.Client, _ bool) error {
		stats, err := client.ReadDir(dir.InOrigin())
		infos = infos[:0]
		for _, stat := range stats {
			infos = append(infos, hdfsInfo(dir.Join(stat.Name()), stat))
		}
		return err
	})
	// HDFS sorts by signed bytes.
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return infos, err
}

func (c *cluster) Open(ctx context.Context, file Info, offset, length int64) (io.ReadCloser, error) {
	r := &hdfsReader{ctx: ctx, cluster: c, file: file, offset: offset}
	if err := r.open(); err != nil {
		return nil, err
	}
	return &rangeReader{r, file.Path, length}, nil
}

// hdfsReader seeks only once in each of the client's readers, before it reads: a
// later seek can return wrong bytes. After a failure it opens another.
type hdfsReader struct {
	ctx     context.Context
	cluster *cluster
	file    Info
	offset  int64
	current *hdfs.FileReader
}

func (r *hdfsReader) open() error {
	err := r.cluster.call(r.ctx, "open", r.file.Path, func(client *hdfs.Client, _ bool) (err error) {
		r.current, err = client.Open(r.file.Path.InOrigin())
		return err
	})
	if err != nil {
		return err
	}
	switch now := hdfsInfo(r.file.Path, r.current.Stat()); {
	case r.file.Version != 0 && now.Version != r.file.Version:
		err = errReplaced
	case now.Unsupported != "":
		err = errors.New(now.Unsupported)
	case now.Size < r.offset:
		err = errShrank
	default:
		r.file.Version = now.Version
		_, err = r.current.Seek(r.offset, io.SeekStart)
	}
	if err != nil {
		_ = r.Close()
	}
	return pathError("open", r.file.Path, err)
}

func (r *hdfsReader) Read(p []byte) (int, error) {
	// Reopening outlasts a failover, and a connection that sat idle for too long.
	const attempts = 3
	for attempt := 1; ; attempt++ {
		if r.current == nil {
			if err := r.open(); err != nil {
				return 0, err
			}
		}
		n, err := r.current.Read(p)
		if err == nil || errors.Is(err, io.EOF) {
			r.offset += int64(n)
			return n, err
		}
		// Bytes that came with an error may have failed their checksum.
		_ = r.Close()
		if attempt == attempts {
			return 0, fmt.Errorf("no DataNode could supply it: %w", err)
		}
	}
}

func (r *hdfsReader) Close() error {
	if r.current == nil {
		return nil
	}
	defer func() { r.current = nil }()
	return r.current.Close()
}

func (c *cluster) Create(ctx context.Context, path Path, content []byte) error {
	// An empty file wins the race without a DataNode. The content then replaces it.
	err := c.call(ctx, "create", path, func(client *hdfs.Client, _ bool) error {
		f, err := client.CreateFile(path.InOrigin(), 1, c.defaults.BlockSize, c.masked(0o666))
		if err != nil {
			return err
		}
		return f.Close()
	})
	if err != nil || len(content) == 0 {
		return err
	}
	err = c.Write(ctx, path, WriteOptions{}, func(w io.Writer) error {
		_, err := io.Copy(w, bytes.NewReader(content))
		return err
	})
	if err != nil {
		_ = c.Remove(context.WithoutCancel(ctx), path)
	}
	return err
}

func (c *cluster) masked(mode fs.FileMode) fs.FileMode {
	umask, err := strconv.ParseUint(c.config.Hadoop["fs.permissions.umask-mode"], 8, 32)
	if err != nil {
		umask = 0o022
	}
	return mode &^ fs.FileMode(umask)
}

func (c *cluster) Mkdir(ctx context.Context, dir Path, mode fs.FileMode) error {
	return c.call(ctx, "mkdir", dir, func(client *hdfs.Client, _ bool) error {
		if err := client.Mkdir(dir.InOrigin(), c.masked(mode)); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}

func (c *cluster) Rename(ctx context.Context, from Info, to Path) error {
	return c.call(ctx, "move "+string(from.Path)+" to", to, func(client *hdfs.Client, repeated bool) error {
		err := client.Rename(from.Path.InOrigin(), to.InOrigin())
		if repeated && errors.Is(err, fs.ErrNotExist) {
			// Only the answer to the earlier try may have been lost.
			if stat, statErr := client.Stat(to.InOrigin()); statErr == nil && (from.Version == 0 || hdfsInfo(to, stat).Version == from.Version) {
				return nil
			}
		}
		return err
	})
}

func (c *cluster) Remove(ctx context.Context, path Path) error {
	return c.call(ctx, "remove", path, func(client *hdfs.Client, repeated bool) error {
		err := client.Remove(path.InOrigin())
		if repeated {
			return ignoreMissing(err)
		}
		return err
	})
}

func (c *cluster) RemoveAll(ctx context.Context, path Path) error {
	return c.call(ctx, "remove", path, func(client *hdfs.Client, _ bool) error {
		return ignoreMissing(client.RemoveAll(path.InOrigin()))
	})
}

// Sync does nothing, because the NameNode logs each change before it answers.
func (*cluster) Sync(context.Context, Path) error { return nil }

// TrashInterval returns how long the file system that holds path keeps what is
// moved to its trash. It is zero where there is no trash.
func (c Config) TrashInterval(ctx context.Context, path Path) (time.Duration, error) {
	files, err := c.FileSystem(path)
	server, ok := files.(*cluster)
	if !ok {
		return 0, err
	}
	if err := server.call(ctx, "connect to", path, func(*hdfs.Client, bool) error { return nil }); err != nil {
		return 0, err
	}
	minutes := float64(server.defaults.TrashInterval)
	if minutes == 0 { // the client's setting counts only where the server has none
		minutes, _ = strconv.ParseFloat(c.Hadoop["fs.trash.interval"], 64)
	}
	return time.Duration(minutes * float64(time.Minute)), nil
}
