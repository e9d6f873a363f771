package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/io/storage/driver"
)

// The client cannot tell the NameNode to avoid a dead DataNode, and cannot repair
// a write that meets one. So a failed file is written again with fewer replicas,
// until the NameNode happens to pick live nodes, and is then replicated.
const (
	attemptsWithTwoReplicas = 30
	attemptsWithOneReplica  = 10
	// maxRetryBlock bounds the blocks of a repeated write. Each block is a new
	// draw of nodes, so such a file is kept to as few as possible.
	maxRetryBlock = 8 << 30
	// retryTimeouts is for how many periods of silence writes are begun anew.
	retryTimeouts = 15
)

// layout is how a file is spread over DataNodes.
type layout struct {
	replicas  int
	blockSize int64
}

// dataNodeError is a fault that another choice of DataNodes may avoid.
type dataNodeError struct{ error }

func (c *Cluster) Write(ctx context.Context, path driver.Path, options driver.WriteOptions, fill func(io.Writer) error) error {
	var wanted layout
	if err := c.call(ctx, "create", path, func(*hdfs.Client, bool) error { wanted = c.wantedLayout(); return nil }); err != nil {
		return err
	}
	var firstFailure time.Time
	patience := retryTimeouts * c.config.timeout("dfs.client.socket-timeout")
	for attempt, used := 0, wanted; ; attempt++ {
		unfinished := path.Unfinished()
		err := c.writeOnce(ctx, unfinished, path, used, options, fill)
		if err == nil && used.replicas != wanted.replicas {
			err = c.call(ctx, "replicate", path, func(client *hdfs.Client, _ bool) error {
				return client.SetReplication(unfinished.InOrigin(), uint16(wanted.replicas))
			})
		}
		if err == nil {
			err = c.Rename(ctx, driver.Info{Path: unfinished}, path)
		}
		if err == nil {
			return nil
		}
		_ = c.RemoveAll(context.WithoutCancel(ctx), unfinished)
		if attempt == 0 {
			firstFailure = time.Now()
		}
		_, mayPass := errors.AsType[dataNodeError](err)
		switch {
		case !mayPass && !foundNoDataNode(err):
			return err
		case !mayPass, attempt == attemptsWithTwoReplicas+attemptsWithOneReplica, time.Since(firstFailure) > patience:
			return c.mentionSpace(err)
		}
		used.replicas = min(wanted.replicas, 2)
		if attempt >= attemptsWithTwoReplicas || time.Since(firstFailure) > patience/3 { // a node that hangs leaves time for few attempts
			used.replicas = 1
		}
		used.blockSize = max(wanted.blockSize, min(options.SizeHint*5/4>>20<<20, maxRetryBlock))
	}
}

func foundNoDataNode(err error) bool { return strings.Contains(err.Error(), "minReplication nodes") }

// mentionSpace names the likely causes, because a full DataNode only hangs up.
func (c *Cluster) mentionSpace(err error) error {
	space, statErr := c.client.StatFs()
	if statErr != nil {
		return err
	}
	return fmt.Errorf("%w\nThe DataNodes may be full, down or out of reach. Together they last reported %s free", err, humanize.IBytes(space.Remaining))
}

func (c *Cluster) wantedLayout() layout {
	wanted := layout{c.defaults.Replication, c.defaults.BlockSize}
	if replicas, err := strconv.Atoi(c.config.Hadoop["dfs.replication"]); err == nil {
		wanted.replicas = replicas
	}
	// Hadoop's suffixes, as in 128m, are powers of two.
	for _, unit := range []string{"", "iB"} {
		if size, err := humanize.ParseBytes(c.config.Hadoop["dfs.blocksize"] + unit); err == nil {
			wanted.blockSize = int64(size)
		}
	}
	return wanted
}

func (c *Cluster) writeOnce(ctx context.Context, unfinished, path driver.Path, used layout, options driver.WriteOptions, fill func(io.Writer) error) error {
	var f *hdfs.FileWriter
	err := c.call(ctx, "create", path, func(client *hdfs.Client, repeated bool) (err error) {
		if repeated {
			_ = client.Remove(unfinished.InOrigin())
		}
		f, err = client.CreateFile(unfinished.InOrigin(), used.replicas, used.blockSize, c.masked(0o666))
		return err
	})
	if err != nil {
		return err
	}
	w := &driver.NamedWriter{Writer: f, Path: path}
	err = fill(w)
	if err != nil && w.Failure == nil {
		_ = f.Abandon() // frees the connection; the caller removes the file
		return err
	}
	if err == nil && !options.Temporary && w.Written > 0 {
		err = f.Hsync()
	}
	if err == nil {
		err = c.closeFile(ctx, f, unfinished, w.Written)
	}
	if err == nil {
		return nil
	}
	_ = f.Abandon()
	if isAnswer(err) && !errors.Is(err, hdfs.ErrWritePipelineFailed) && !notReplicatedYet(err) {
		return driver.PathError("write", path, c.explain(err))
	}
	return dataNodeError{driver.PathError("write", path, err)}
}

func notReplicatedYet(err error) bool {
	remote, ok := errors.AsType[remoteError](err)
	return ok && remote.Exception() == "org.apache.hadoop.hdfs.server.namenode.NotReplicatedYetException"
}

// closeFile returns once the NameNode holds the whole file. Until the DataNodes
// have reported, Close says ErrReplicating and the last block may be missing.
func (c *Cluster) closeFile(ctx context.Context, f *hdfs.FileWriter, path driver.Path, size int64) error {
	const closePatience = 2 * time.Second
	var err error
	_ = retry(ctx, closePatience, func() error {
		if err = f.Close(); errors.Is(err, hdfs.ErrReplicating) {
			return err
		}
		return nil
	})
	if errors.Is(err, hdfs.ErrReplicating) {
		err = retry(ctx, failoverTimeouts*c.rpcTimeout(), func() error {
			if closed, err := c.client.RecoverLease(path.InOrigin()); closed || err != nil {
				return err
			}
			return hdfs.ErrReplicating
		})
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	info, err := c.Stat(ctx, path)
	if err == nil && info.Size != size {
		return fmt.Errorf("HDFS holds %d of the %d bytes written", info.Size, size)
	}
	return err
}
