package local

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/beamtally/beamtally/internal/ahead"
)

const (
	// directFrom is the size from which a file bypasses the page cache. Filling the
	// cache costs more than the disk does, and pushes out the job's input.
	directFrom = 32 << 20
	// hugePage is also a multiple of any disk's block size.
	hugePage = 2 << 20
)

// chunkFor returns how much of a file to write at a time. Small chunks leave the disk idle between
// them while all cores are busy, and the job waits for the whole of the last one.
func chunkFor(size int64) int {
	// Each core may be writing a file, with two chunks that the garbage collector does not see.
	const most, shareOfFile, shareOfMemory = 8 * hugePage, 16, 32
	return int(max(min(size/shareOfFile, ahead.Memory()/shareOfMemory, most)/hugePage, 1) * hugePage)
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
	// to passes the chunks on to file, and has that synced.
	to io.Writer
	// mu guards against a compressor that writes on after its job has failed.
	mu                     sync.Mutex
	memory, filling, spare []byte
	// writing is the write of the spare buffer.
	writing *ahead.Future[struct{}]
}

func newDirectWriter(f *os.File, to io.Writer, chunk int) (*directWriter, error) {
	// A disk can take huge pages several times as fast as small ones. The margins
	// put both buffers on them, wherever the mapping starts.
	memory, err := unix.Mmap(-1, 0, 2*chunk+2*hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	w := &directWriter{file: f, to: to, memory: memory}
	w.filling, w.spare = memory[hugePage:][:0:chunk], memory[hugePage+chunk:][:0:chunk]
	return w, nil
}

func (w *directWriter) release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.writing.Err()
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
		n := min(len(rest), cap(w.filling)-len(w.filling))
		if w.filling, rest = append(w.filling, rest[:n]...), rest[n:]; len(w.filling) < cap(w.filling) {
			break
		}
		if err := w.writing.Err(); err != nil {
			return 0, err
		}
		full := w.filling
		w.filling, w.spare = w.spare[:0], full
		w.writing = ahead.Start(func() (struct{}, error) { return struct{}{}, w.writeChunk(full) })
	}
	return len(p), nil
}

func (w *directWriter) writeChunk(chunk []byte) error {
	n, err := w.to.Write(chunk)
	// Some file systems accept the flag and then refuse the write.
	if errors.Is(err, unix.EINVAL) && setDirect(w.file, false) == nil {
		_, err = w.to.Write(chunk[n:])
	}
	return err
}

// finish writes the last bytes, which fill no whole block, through the cache.
func (w *directWriter) finish() error {
	if err := cmp.Or(w.writing.Err(), setDirect(w.file, false)); err != nil {
		return err
	}
	_, err := w.file.Write(w.filling)
	return err
}
