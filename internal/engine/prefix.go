package engine

import (
	"encoding/binary"
	"math/bits"
)

// commonPrefixPortable returns how many bytes a and b share at their start.
func commonPrefixPortable(a, b []byte) int {
	limit := min(len(a), len(b))
	// Reading into spare capacity saves a loop over the last bytes.
	a, b = a[:cap(a)], b[:cap(b)]
	at := 0
	for ; at < limit && at+8 <= len(a) && at+8 <= len(b); at += 8 {
		if differing := binary.LittleEndian.Uint64(a[at:]) ^ binary.LittleEndian.Uint64(b[at:]); differing != 0 {
			return min(at+bits.TrailingZeros64(differing)/8, limit)
		}
	}
	for at < limit && a[at] == b[at] {
		at++
	}
	return min(at, limit)
}
