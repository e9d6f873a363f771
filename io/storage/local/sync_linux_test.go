package local

import (
	"errors"
	"io"
	"sync/atomic"
	"syscall"
	"testing"
)

// waitForSync returns once no sync is under way.
func waitForSync(s *syncingWriter) { _ = s.latest.Err() }

func TestFailureOfASyncInTheBackgroundIsKept(t *testing.T) {
	for _, writesOn := range []bool{false, true} {
		var syncs atomic.Int64
		s := newSyncingWriter(io.Discard, func() error {
			if syncs.Add(1) == 1 { // as Linux does
				return syscall.EIO
			}
			return nil
		})
		if _, err := s.Write(make([]byte, leastToSync)); err != nil {
			t.Fatal(err)
		}
		if waitForSync(s); writesOn {
			if _, err := s.Write(make([]byte, leastToSync)); !errors.Is(err, syscall.EIO) {
				t.Errorf("the next write: got %v", err)
			}
		}
		if err := s.finish(); !errors.Is(err, syscall.EIO) {
			t.Errorf("at the end: got %v", err)
		}
	}
}

func TestFailureOfTheLastSyncIsReported(t *testing.T) {
	if err := newSyncingWriter(io.Discard, func() error { return syscall.EIO }).finish(); !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v", err)
	}
}

func TestLargeFileGetsFewSyncs(t *testing.T) {
	syncs, megabyte := 0, make([]byte, 1<<20)
	s := newSyncingWriter(io.Discard, func() error { syncs++; return nil })
	for range 100_000 {
		_, _ = s.Write(megabyte)
		waitForSync(s)
	}
	if syncs < 50 || syncs > 200 {
		t.Errorf("100 GB took %d syncs", syncs)
	}
}
