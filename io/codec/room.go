package codec

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// A room is memory for which decoders take turns.
type room struct {
	shares *semaphore.Weighted
	// reads counts those of all decoders, and stalledAt is what it was when they were last seen to stand still.
	reads, stalledAt atomic.Int64
}

const wholeRoom = 1000

// windows is the room for those of zstd.
var windows = &room{shares: semaphore.NewWeighted(wholeRoom)}

// stall is how long the decoders that have the room may stand still.
var stall = 2 * time.Second

// take waits for a size of the whole. It gives up and returns nil if those who have the room stand still,
// since they may be waiting for the caller.
func (r *room) take(size, whole int64) (release func()) {
	share := min(size, whole) * wholeRoom / whole
	for !r.shares.TryAcquire(share) {
		before := r.reads.Load()
		if r.stalledAt.Load() == before+1 {
			return nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), stall)
		err := r.shares.Acquire(ctx, share)
		cancel()
		if err == nil {
			break
		}
		if r.reads.Load() == before {
			r.stalledAt.Store(before + 1)
		}
	}
	return func() { r.shares.Release(share) }
}

// A watched reader has some of a room.
type watched struct {
	io.Reader
	room *room
}

func (w watched) Read(p []byte) (int, error) {
	w.room.reads.Add(1)
	return w.Reader.Read(p)
}
