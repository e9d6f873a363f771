//go:build !amd64 || purego

package engine

import "unsafe"

// prefetch loads the byte at each offset from base, which must all be within its
// slice. No load waits for another, so their cache misses overlap.
//
//go:noinline
func prefetch(base *byte, offsets []uint32) (sum byte) {
	for _, offset := range offsets {
		sum += *(*byte)(unsafe.Add(unsafe.Pointer(base), offset))
	}
	return sum
}
