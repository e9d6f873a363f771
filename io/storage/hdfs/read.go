package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/colinmarc/hdfs/v2"

	"github.com/beamtally/beamtally/io/storage/driver"
)

func (c *Cluster) Open(ctx context.Context, file driver.Info, offset, length int64) (io.ReadCloser, error) {
	r := &reader{ctx: ctx, cluster: c, file: file, offset: offset}
	if err := r.open(); err != nil {
		return nil, err
	}
	return driver.Exactly(r, file.Path, length), nil
}

// reader seeks only once in each of the client's readers, before it reads: a
// later seek can return wrong bytes. After a failure it opens another.
type reader struct {
	ctx     context.Context
	cluster *Cluster
	file    driver.Info
	offset  int64
	current *hdfs.FileReader
}

func (r *reader) open() error {
	var flushed int64
	err := r.cluster.call(r.ctx, "open", r.file.Path, func(client *hdfs.Client, _ bool) (err error) {
		r.current, err = client.Open(r.file.Path.InOrigin())
		if err == nil && r.current.Stat().Size() < r.file.Size {
			flushed, err = findFlushedEnd(r.current)
		}
		return err
	})
	if err != nil {
		_ = r.Close()
		return err
	}
	switch now := describe(r.file.Path, r.current.Stat()); {
	case r.file.Version != "" && now.Version != r.file.Version:
		err = driver.ErrReplaced
	case now.Unsupported != "":
		err = errors.New(now.Unsupported)
	case max(now.Size, flushed) < r.offset:
		err = driver.ErrShrank
	default:
		r.file.Version = now.Version
		_, err = r.current.Seek(r.offset, io.SeekStart)
	}
	if err != nil {
		_ = r.Close()
	}
	return driver.PathError("open", r.file.Path, err)
}

func (r *reader) Read(p []byte) (int, error) {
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

func (r *reader) Close() error {
	if r.current == nil {
		return nil
	}
	defer func() { r.current = nil }()
	return r.current.Close()
}

// Pin finds the flushed end of a file that is open for writing. The NameNode knows
// such a file only up to its last whole block, or its first flush within a block.
func (c *Cluster) Pin(ctx context.Context, file driver.Info) (driver.Info, error) {
	err := c.call(ctx, "open", file.Path, func(client *hdfs.Client, _ bool) error {
		f, err := client.Open(file.Path.InOrigin())
		if err != nil {
			return err
		}
		defer f.Close()
		file = describe(file.Path, f.Stat())
		flushed, err := findFlushedEnd(f)
		file.Size, file.Open = max(file.Size, flushed), flushed > 0
		return err
	})
	return file, err
}

// findFlushedEnd makes f readable to that end, and returns it. It returns 0 for a
// closed file.
//
// The client asks the DataNode for the end, but has no call that tells it. It only
// refuses to seek beyond both that and the length in the file's status. It also asks
// for no block beyond that length, so the length is changed here for a moment.
func findFlushedEnd(f *hdfs.FileReader) (int64, error) {
	const beyondAnyFile = 1 << 60
	length := f.Stat().Sys().(*hdfs.FileStatus).Length
	defer func(known uint64) { *length = known }(*length)
	*length = beyondAnyFile
	if _, err := f.Read(nil); err != nil {
		return 0, err
	}
	*length = 0
	var end int64
	for step := int64(beyondAnyFile); step > 0; step /= 2 {
		if _, err := f.Seek(end+step, io.SeekStart); err == nil {
			end += step
		}
	}
	_, err := f.Seek(0, io.SeekStart)
	return end, err
}
