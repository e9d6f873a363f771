package local

import (
	"cmp"
	"io"
)

const (
	// A sync is due after so many bytes, and once they are such a share of the file. Each costs
	// a spinning disk some seeks, so a large file gets only a few more.
	leastToSync = 4 << 20
	shareToSync = 16
)

// A syncingWriter syncs a file in the background as it grows, so that the last sync is short. Writing
// back would not do: the cache of a disk, or of a virtual machine's host, may hold the whole file.
type syncingWriter struct {
	w                 io.Writer
	sync              func() error
	written, unsynced int64
	// synced holds the outcome of the latest sync, once that has ended. A failure stays there,
	// because Linux reports it only once.
	synced chan error
}

func newSyncingWriter(w io.Writer, sync func() error) *syncingWriter {
	s := &syncingWriter{w: w, sync: sync, synced: make(chan error, 1)}
	s.synced <- nil
	return s
}

func (s *syncingWriter) Write(p []byte) (int, error) {
	n, err := s.w.Write(p)
	s.written, s.unsynced = s.written+int64(n), s.unsynced+int64(n)
	if err != nil || s.unsynced < max(leastToSync, s.written/shareToSync) {
		return n, err
	}
	select {
	case err = <-s.synced:
		if err != nil {
			s.synced <- err
			break
		}
		s.unsynced = 0
		go func() { s.synced <- s.sync() }()
	default: // one is under way
	}
	return n, err
}

// finish syncs the rest, and fails if any sync has.
func (s *syncingWriter) finish() error {
	last := s.sync()
	return cmp.Or(<-s.synced, last)
}
