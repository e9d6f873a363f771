//go:build !amd64 || purego

package engine

import (
	"unsafe"

	"github.com/beamtally/beamtally/io/record/scan"
)

// prefetchBatch is how many keys are asked for at once. Other work waits for real loads, so many go together.
const prefetchBatch = 32

// prefetch loads the byte at each offset from base, and the one reach bytes on. All
// must be within base's slice. No load waits for another, so their misses overlap.
//
//go:noinline
func prefetch(base unsafe.Pointer, offsets []uint32, reach int) (sum byte) {
	for _, offset := range offsets {
		sum += *(*byte)(unsafe.Add(base, offset)) + *(*byte)(unsafe.Add(base, int(offset)+reach))
	}
	return sum
}

func locate(text []byte, keys []scan.Span, slots []shortSlot, secret seed, images *[batchSize]probe, homes *[batchSize]uint32) bool {
	return locatePortable(text, keys, slots, secret, images, homes)
}

func smallSortSize() int { return portableSmallSort }

func rank(entries []entry, ranks *[maxSmallSort]uint8) { rankPortable(entries, ranks) }

func commonPrefix(a, b []byte) int { return commonPrefixPortable(a, b) }
