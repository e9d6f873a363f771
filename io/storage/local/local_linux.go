package local

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/beamtally/beamtally/io/storage/driver"
)

// widenPipe lets the other end of a pipe run further ahead, if f is one.
func widenPipe(f *os.File) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}

const (
	// directFrom is the size from which a file bypasses the page cache. Filling the
	// cache costs more than the disk does, and pushes out the job's input.
	directFrom = 32 << 20
	// directChunk is a multiple of any disk's block size.
	directChunk = 2 << 20
)

// writeDurably has the disk work while fill does, so the final sync is short.
func writeDurably(f *os.File, path driver.Path, sizeHint int64, fill func(io.Writer) error) error {
	if sizeHint < directFrom || setDirect(f, true) != nil {
		if err := fill(&eagerWriter{file: f}); err != nil {
			return err
		}
		return driver.PathError("write", path, f.Sync())
	}
	w, err := newDirectWriter(f)
	if err != nil {
		return driver.PathError("write", path, err)
	}
	defer w.release()
	if err := fill(w); err != nil {
		return err
	}
	return driver.PathError("write", path, w.finish())
}

// eagerWriter starts writing back as it goes.
type eagerWriter struct {
	file             *os.File
	started, written int64
}

func (w *eagerWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if w.written += int64(n); w.written-w.started >= directChunk {
		// Only a hint: the final sync reports any failure.
		_ = unix.SyncFileRange(int(w.file.Fd()), w.started, w.written-w.started, unix.SYNC_FILE_RANGE_WRITE)
		w.started = w.written
	}
	return n, err
}

func setDirect(f *os.File, on bool) error {
	flags := 0
	if on {
		flags = unix.O_DIRECT
	}
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETFL, flags)
	return err
}

// directWriter fills one buffer while the disk takes the other.
type directWriter struct {
	file *os.File
	// mu guards against a compressor that writes on after its job has failed.
	mu                     sync.Mutex
	memory, filling, spare []byte
	// written holds the outcome of the spare buffer's write, once that has ended.
	written chan error
}

func newDirectWriter(f *os.File) (*directWriter, error) {
	// A disk can take huge pages several times as fast as small ones. The margins
	// put both buffers on them, wherever the mapping starts.
	memory, err := unix.Mmap(-1, 0, 4*directChunk, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	w := &directWriter{file: f, memory: memory, written: make(chan error, 1)}
	w.filling, w.spare = memory[directChunk:][:0], memory[2*directChunk:][:0]
	w.written <- nil
	return w, nil
}

func (w *directWriter) release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.wait()
	_ = unix.Munmap(w.memory)
	w.memory, w.filling, w.spare = nil, nil, nil
}

func (w *directWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.memory == nil {
		return 0, os.ErrClosed
	}
	for rest := p; len(rest) > 0; {
		n := min(len(rest), directChunk-len(w.filling))
		if w.filling, rest = append(w.filling, rest[:n]...), rest[n:]; len(w.filling) < directChunk {
			break
		}
		if err := <-w.written; err != nil {
			w.written <- err
			return 0, err
		}
		full := w.filling
		w.filling, w.spare = w.spare[:0], full
		go func() { w.written <- w.writeChunk(full) }()
	}
	return len(p), nil
}

func (w *directWriter) wait() error {
	err := <-w.written
	w.written <- err
	return err
}

func (w *directWriter) writeChunk(chunk []byte) error {
	n, err := w.file.Write(chunk)
	// Some file systems accept the flag and then refuse the write.
	if errors.Is(err, unix.EINVAL) && setDirect(w.file, false) == nil {
		_, err = w.file.Write(chunk[n:])
	}
	return err
}

// finish writes the last bytes, which fill no whole block, through the cache.
func (w *directWriter) finish() error {
	if err := cmp.Or(w.wait(), setDirect(w.file, false)); err != nil {
		return err
	}
	if _, err := w.file.Write(w.filling); err != nil {
		return err
	}
	return w.file.Sync()
}
