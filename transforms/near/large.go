package near

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Taking texts apart and comparing them needs about twenty times their size. So large ones take turns
// for a quarter of the budget, and let go of their memory afterwards.
const (
	largeText = 64 << 10
	expansion = 20
	wholeRoom = 1000
)

var room = semaphore.NewWeighted(wholeRoom)

// makeRoom waits until texts of a size fit beside those of other goroutines. It reports whether their
// memory must be dropped before done is called.
func makeRoom(size int, params Params) (drop bool, done func()) {
	share := min(int64(size)*expansion*wholeRoom/(params.Tally.Budget()/4), wholeRoom)
	if size < largeText || share < wholeRoom/100 {
		return false, func() {}
	}
	_ = room.Acquire(context.Background(), share) // whoever has the room is at work, and soon done
	return true, func() { room.Release(share) }
}
