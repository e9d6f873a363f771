// Package driver is what a storage back end implements. Programs that only use
// storage import package storage, which has the same types.
//
// A back end implements [FileSystem], and those of the other interfaces here that
// apply to it. storage.Register gives it a scheme.
package driver

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"
)

// FileSystem is the storage behind one scheme and authority. It is safe for
// concurrent use.
type FileSystem interface {
	// Stat describes a file or folder, following links.
	Stat(ctx context.Context, path Path) (Info, error)
	// List describes what a folder holds, sorted by name.
	List(ctx context.Context, dir Path) ([]Info, error)
	// Open reads exactly length bytes from offset, or to the end if length is
	// [ToEnd]. It fails if the file is shorter, or is no longer file.Version.
	Open(ctx context.Context, file Info, offset, length int64) (io.ReadCloser, error)
	// Write stores what fill writes, replacing any file at path. The file appears
	// whole or not at all. After a fault of the storage, fill may be called again.
	Write(ctx context.Context, path Path, options WriteOptions, fill func(io.Writer) error) error
	// Create makes a small file that must not exist. Of racing calls, one succeeds.
	Create(ctx context.Context, path Path, content []byte) error
	// Mkdir makes a folder within an existing one, unless it is there.
	Mkdir(ctx context.Context, dir Path, mode fs.FileMode) error
	// Rename moves a file or folder within the file system, replacing a file. A file
	// that is no longer from.Version counts as missing.
	Rename(ctx context.Context, from Info, to Path) error
	// Remove deletes a file or an empty folder.
	Remove(ctx context.Context, path Path) error
	// RemoveAll deletes path with all that it holds, if it exists.
	RemoveAll(ctx context.Context, path Path) error
	// Sync makes earlier changes to a folder's entries survive a power cut.
	Sync(ctx context.Context, dir Path) error
}

// Traits says how a file system differs from a disk.
type Traits struct {
	// Flat is set for a store of objects, where a folder exists only while something
	// is in it. Mkdir does nothing there, and no call needs a parent. Rename is a copy
	// and then a delete; onto the file itself, it gives the file a new Version.
	Flat bool
	// RepeatsWrites is set if Write may call fill again.
	RepeatsWrites bool
}

// A Describer is a [FileSystem] whose traits are not those of a disk.
type Describer interface{ Traits() Traits }

// A Pinner is a [FileSystem] whose listings do not tell all that a reader needs.
type Pinner interface {
	// Pin returns file with the size and version to read it by.
	Pin(ctx context.Context, file Info) (Info, error)
}

// A PrefixLister is a [FileSystem] that can list part of a folder.
type PrefixLister interface {
	// ListPrefix is List for the names that start with a prefix.
	ListPrefix(ctx context.Context, dir Path, prefix string) ([]Info, error)
}

// A Labeler is a [FileSystem] that can attach up to 2 KB to a file. No listing shows
// such a label, and it moves with its file.
type Labeler interface {
	// SetLabel fails with [errors.ErrUnsupported] where a server has labels turned off.
	SetLabel(ctx context.Context, file Path, label []byte) error
	// Label returns nil for a file that has none.
	Label(ctx context.Context, file Path) ([]byte, error)
}

// A Chmoder is a [FileSystem] that has permissions.
type Chmoder interface {
	// Chmod sets exactly mode, whatever the umask.
	Chmod(ctx context.Context, path Path, mode fs.FileMode) error
}

// ToEnd is the length that makes Open read all that there is.
const ToEnd = -1

// Kind tells how an entry can be read.
type Kind uint8

// The kinds of entry.
const (
	// File can be read from any offset.
	File Kind = iota
	// Folder can be listed.
	Folder
	// Pipe can be read once, from its start, and only by this process.
	Pipe
	// GzipEncoded is an object with Content-Encoding: gzip. Open and Size give its
	// stored, compressed bytes.
	GzipEncoded
)

// Info describes a file or folder.
type Info struct {
	Path Path
	Kind Kind
	// Link is set if Path is a symbolic link. The other fields describe its target.
	Link     bool
	Mode     fs.FileMode
	Replicas int
	Size     int64
	Modified time.Time
	// Version changes when the file is replaced. Only its back end can read it, and
	// an empty one stands for any version.
	Version string
	// ID is the same under every name of an entry, where a server has several names.
	ID string
	// Open is set by [Pinner] for a file that is still being written.
	Open bool
	// Owner and Group are empty where the storage has none.
	Owner, Group string
	// Unsupported, if not empty, says why the entry cannot be read or written in.
	Unsupported string
}

// Length returns what to ask [FileSystem.Open] for to read the whole file as it was
// listed. Only the end tells for a pipe, or for a file under /proc, which claims to
// be empty.
func (i Info) Length() int64 {
	if i.Kind == Pipe || i.Size == 0 && i.Path.IsLocal() {
		return ToEnd
	}
	return i.Size
}

// CheckLoop refuses a folder that is a link to one of those it was reached through.
func (i Info) CheckLoop(ancestors []Path) error {
	if i.Link && slices.ContainsFunc(ancestors, i.Path.Contains) {
		return fmt.Errorf("%s is a link to a folder that holds it, so reading would never end", i.Path)
	}
	return nil
}

// WriteOptions tunes a Write.
type WriteOptions struct {
	// SizeHint is roughly how much will be written, if that is known.
	SizeHint int64
	// Temporary skips the wait for the disk, for data that dies with its job.
	Temporary bool
	// Private keeps a new local file from other users. One that replaces a private
	// file is private in any case.
	Private bool
}
