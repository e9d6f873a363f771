//go:build !purego

package engine

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/beamtally/beamtally/io/record/scan"
)

// prefetchBatch is how many keys are asked for at once, between other work. Some
// processors drop most of a long burst of prefetches.
const prefetchBatch = 4

// prefetch starts loading the memory at each offset from base, and reach bytes on.
//
//go:noescape
func prefetch(base unsafe.Pointer, offsets []uint32, reach int)

// locate is locatePortable, but asks for each slot while the next key is hashed.
//
//go:noescape
func locate(text []byte, keys []scan.Span, slots []shortSlot, secret seed, images *[batchSize]probe, homes *[batchSize]uint32) bool

func smallSortSize() int {
	if cpu.X86.HasAVX2 {
		return maxSmallSort
	}
	return portableSmallSort
}

func rank(entries []entry, ranks *[maxSmallSort]uint8) {
	if cpu.X86.HasAVX2 {
		rankAVX2(entries, ranks)
	} else {
		rankPortable(entries, ranks)
	}
}

//go:noescape
func rankAVX2(entries []entry, ranks *[maxSmallSort]uint8)

// commonPrefix is commonPrefixPortable with SSE2, which every amd64 has.
//
//go:noescape
func commonPrefix(a, b []byte) int
