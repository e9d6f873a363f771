package storage

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe lets the other end of a pipe run further ahead, if f is one.
func widenPipe(f *os.File) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}

// writeDurably has the disk work while fill does, so the final sync is short.
func writeDurably(f *os.File, path Path, _ int64, fill func(io.Writer) error) error {
	if err := fill(&eagerWriter{file: f}); err != nil {
		return err
	}
	return pathError("write", path, f.Sync())
}

type eagerWriter struct {
	file             *os.File
	started, written int64
}

func (w *eagerWriter) Write(p []byte) (int, error) {
	const step = 2 << 20
	n, err := w.file.Write(p)
	if w.written += int64(n); w.written-w.started >= step {
		// Only a hint: the final sync reports any failure.
		_ = unix.SyncFileRange(int(w.file.Fd()), w.started, w.written-w.started, unix.SYNC_FILE_RANGE_WRITE)
		w.started = w.written
	}
	return n, err
}
