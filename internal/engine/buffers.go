package engine

import "sync"

// buffers hands out used buffers again. Garbage would cost a collection for every
// few megabytes once the heap is near its limit, and each would empty a sync.Pool.
type buffers struct {
	size int

	mu   sync.Mutex
	free [][]byte
}

func newBuffers(size int) *buffers { return &buffers{size: size} }

// get returns an empty buffer with the pool's size as its capacity.
func (b *buffers) get() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	last := len(b.free) - 1
	if last < 0 {
		return make([]byte, 0, b.size)
	}
	buffer := b.free[last]
	b.free = b.free[:last]
	return buffer
}

// put takes buffers that are no longer used, and drops those of another size. The pages of
// larger ones go back at once, since a huge record makes garbage faster than it is collected.
func (b *buffers) put(used ...[]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, buffer := range used {
		if cap(buffer) == b.size {
			b.free = append(b.free, buffer[:0])
		} else if cap(buffer) > max(b.size, chunkSize) {
			discardPages(buffer[:cap(buffer)])
		}
	}
}
