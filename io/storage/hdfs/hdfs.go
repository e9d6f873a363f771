// Package hdfs is the storage back end for HDFS, with failover and Kerberos.
package hdfs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/beamtally/beamtally/io/storage/driver"
)

func describe(path driver.Path, stat fs.FileInfo) driver.Info {
	status := stat.Sys().(*hdfs.FileStatus)
	id := strconv.FormatUint(status.GetFileId(), 10)
	info := driver.Info{
		Path: path, Mode: stat.Mode().Perm(), Replicas: int(status.GetBlockReplication()), Size: stat.Size(),
		Modified: stat.ModTime(), Version: id, ID: id, Owner: status.GetOwner(), Group: status.GetGroup(),
	}
	if stat.IsDir() {
		info.Kind = driver.Folder
	}
	switch {
	case status.GetEcPolicy().GetId() != 0: // which is the policy REPLICATION
		info.Unsupported = "it uses erasure coding, which is not supported; use a folder with replication"
	case status.GetFileEncryptionInfo() != nil, status.GetFlags()&hasEncryption != 0:
		info.Unsupported = "it is in an encryption zone, which is not supported"
	}
	return info
}

// hasEncryption is HAS_CRYPT among the flags of HdfsFileStatusProto.
const hasEncryption = 0x02

func (c *Cluster) Stat(ctx context.Context, path driver.Path) (info driver.Info, err error) {
	err = c.call(ctx, "stat", path, func(client *hdfs.Client, _ bool) error {
		stat, err := client.Stat(path.InOrigin())
		if err == nil {
			info = describe(path, stat)
		}
		return err
	})
	return info, err
}

func (c *Cluster) List(ctx context.Context, dir driver.Path) (infos []driver.Info, err error) {
	err = c.call(ctx, "list", dir, func(client *hdfs.Client, _ bool) error {
		stats, err := client.ReadDir(dir.InOrigin())
		infos = infos[:0]
		for _, stat := range stats {
			infos = append(infos, describe(dir.Join(stat.Name()), stat))
		}
		return err
	})
	// HDFS sorts by signed bytes.
	slices.SortFunc(infos, func(a, b driver.Info) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return infos, err
}

func (c *Cluster) Create(ctx context.Context, path driver.Path, content []byte) error {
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
	err = c.Write(ctx, path, driver.WriteOptions{}, func(w io.Writer) error {
		_, err := io.Copy(w, bytes.NewReader(content))
		return err
	})
	if err != nil {
		_ = c.Remove(context.WithoutCancel(ctx), path)
	}
	return err
}

func (c *Cluster) masked(mode fs.FileMode) fs.FileMode { return mode &^ c.umask }

func (c *Cluster) Mkdir(ctx context.Context, dir driver.Path, mode fs.FileMode) error {
	return c.call(ctx, "mkdir", dir, func(client *hdfs.Client, _ bool) error {
		if err := client.Mkdir(dir.InOrigin(), c.masked(mode)); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}

func (c *Cluster) Rename(ctx context.Context, from driver.Info, to driver.Path) error {
	return c.call(ctx, "move "+string(from.Path)+" to", to, func(client *hdfs.Client, repeated bool) error {
		err := checkVersion(client, from)
		if err == nil {
			err = client.Rename(from.Path.InOrigin(), to.InOrigin())
		}
		if repeated && errors.Is(err, fs.ErrNotExist) {
			// Only the answer to the earlier try may have been lost.
			if stat, statErr := client.Stat(to.InOrigin()); statErr == nil && (from.Version == "" || describe(to, stat).Version == from.Version) {
				return nil
			}
		}
		return err
	})
}

func checkVersion(client *hdfs.Client, file driver.Info) error {
	if file.Version == "" {
		return nil
	}
	stat, err := client.Stat(file.Path.InOrigin())
	if err == nil && describe(file.Path, stat).Version != file.Version {
		return fs.ErrNotExist
	}
	return err
}

func (c *Cluster) Remove(ctx context.Context, path driver.Path) error {
	return c.call(ctx, "remove", path, func(client *hdfs.Client, repeated bool) error {
		err := client.Remove(path.InOrigin())
		if repeated {
			return driver.IgnoreMissing(err)
		}
		return err
	})
}

func (c *Cluster) RemoveAll(ctx context.Context, path driver.Path) error {
	return c.call(ctx, "remove", path, func(client *hdfs.Client, _ bool) error {
		return driver.IgnoreMissing(client.RemoveAll(path.InOrigin()))
	})
}

// Sync does nothing, because the NameNode logs each change before it answers.
func (*Cluster) Sync(context.Context, driver.Path) error { return nil }

// Traits says that a write which meets a dead DataNode starts again.
func (*Cluster) Traits() driver.Traits { return driver.Traits{RepeatsWrites: true} }

func (c *Cluster) Chmod(ctx context.Context, path driver.Path, mode fs.FileMode) error {
	return c.call(ctx, "set the permissions of", path, func(client *hdfs.Client, _ bool) error {
		return client.Chmod(path.InOrigin(), mode)
	})
}

// labelName is the extended attribute that holds a label.
const labelName = "user.beamtally"

func (c *Cluster) SetLabel(ctx context.Context, file driver.Path, label []byte) error {
	err := c.call(ctx, "label", file, func(client *hdfs.Client, _ bool) error {
		return client.SetXAttr(file.InOrigin(), labelName, string(label))
	})
	if lacksAttributes(err) {
		return errors.ErrUnsupported
	}
	return err
}

func (c *Cluster) Label(ctx context.Context, file driver.Path) (label []byte, err error) {
	err = c.call(ctx, "read the label of", file, func(client *hdfs.Client, _ bool) error {
		// Asking for a missing attribute by name would be an error.
		attributes, err := client.ListXAttrs(file.InOrigin())
		if _, labelled := attributes[labelName]; labelled {
			attributes, err = client.GetXAttrs(file.InOrigin(), labelName)
			label = []byte(attributes[labelName])
		}
		return err
	})
	if lacksAttributes(err) {
		return nil, nil
	}
	return label, err
}

func lacksAttributes(err error) bool {
	return err != nil && strings.Contains(err.Error(), "dfs.namenode.xattrs.enabled")
}

// TrashInterval returns how long the cluster keeps what is moved to its trash. It
// is zero where there is no trash.
func (c *Cluster) TrashInterval(ctx context.Context, path driver.Path) (time.Duration, error) {
	if err := c.call(ctx, "connect to", path, func(*hdfs.Client, bool) error { return nil }); err != nil {
		return 0, err
	}
	minutes := float64(c.defaults.TrashInterval)
	if minutes == 0 { // the client's setting counts only where the server has none
		minutes, _ = strconv.ParseFloat(c.config.Hadoop["fs.trash.interval"], 64)
	}
	return time.Duration(minutes * float64(time.Minute)), nil
}
