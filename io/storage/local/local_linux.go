package local

import (
	"cmp"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/beamtally/beamtally/io/storage/driver"
)

// widenPipe lets the other end of a pipe run further ahead, if f is one.
func widenPipe(f *os.File) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}

// writeDurably has the disk work while fill does, so the final sync is short.
func writeDurably(f *os.File, path driver.Path, sizeHint int64, fill func(io.Writer) error) error {
	syncing := newSyncingWriter(f, f.Sync)
	w, finish := io.Writer(syncing), func() error { return nil }
	if sizeHint >= directFrom && setDirect(f, true) == nil {
		direct, err := newDirectWriter(f, syncing, chunkFor(sizeHint))
		if err != nil {
			return driver.PathError("write", path, err)
		}
		defer direct.release()
		w, finish = direct, direct.finish
	}
	if err := fill(w); err != nil {
		return err
	}
	return driver.PathError("write", path, cmp.Or(finish(), syncing.finish()))
}
