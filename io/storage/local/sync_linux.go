package local

import (
	"cmp"
	"io"

	"github.com/beamtally/beamtally/internal/ahead"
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
	// latest is the last sync that was started. One that has failed stays, because Linux reports a failure only once.
	latest *ahead.Future[struct{}]
}

func newSyncingWriter(w io.Writer, sync func() error) *syncingWriter {
	return &syncingWriter{w: w, sync: sync}
}

func (s *syncingWriter) Write(p []byte) (int, error) {
	n, err := s.w.Write(p)
	s.written, s.unsynced = s.written+int64(n), s.unsynced+int64(n)
	if err != nil || s.unsynced < max(leastToSync, s.written/shareToSync) {
		return n, err
	}
	if s.latest != nil && !s.latest.Ended() {
		return n, nil
	}
	if err := s.latest.Err(); err != nil {
		return n, err
	}
	s.unsynced, s.latest = 0, ahead.Start(func() (struct{}, error) { return struct{}{}, s.sync() })
	return n, nil
}

// finish syncs the rest, and fails if any sync has.
func (s *syncingWriter) finish() error {
	last := s.sync()
	return cmp.Or(s.latest.Err(), last)
}
