package datetext

import (
	"encoding/binary"
	"math/bits"
)

// A Memo remembers what the numbers that lines start with have meant, which is
// several times faster than reading them again. Its zero value is ready.
type Memo struct {
	// slots is made on first use, since many inputs never need it.
	slots *[1 << memoBits]memoSlot
}

const memoBits = 16

type memoSlot struct {
	spelling uint64
	stamp    Stamp
}

// Leading returns the date of a line that starts like 2024-3-9 or 2024/03/09, which
// is what a [Finder] without Clock or Pattern would return. Otherwise it returns 0.
func (m *Memo) Leading(line []byte) Stamp {
	const shortest, longest, lowNibbles = len("2024-3-9"), len("2024-03-09"), 0x0f0f0f0f0f0f0f0f
	if len(line) < shortest || cap(line) < 2*shortest || line[4]|2 != '/' { // or -
		return 0
	}
	both := (*[2 * shortest]byte)(line[:2*shortest])
	head, tail := binary.LittleEndian.Uint64(both[:]), binary.LittleEndian.Uint64(both[shortest:])
	size := min(shortest+bits.TrailingZeros64(outsideNumbers(tail))/8, len(line))
	if outsideNumbers(head) != 0 || size > longest {
		return 0
	}
	// The thirteen characters that are left differ in their low nibbles.
	tail &= 0x0f0f >> (8 * uint(longest-size) & 63)
	spelling := head&lowNibbles | tail<<4 | uint64(size)<<20
	if m.slots == nil {
		m.slots = new([1 << memoBits]memoSlot)
	}
	const oddGoldenRatio = 0x9e3779b97f4a7c15
	slot := &m.slots[(spelling^spelling>>29)*oddGoldenRatio>>(64-memoBits)]
	if slot.spelling != spelling {
		*slot = memoSlot{spelling: spelling}
		if t := text(line[:size]); t.year(0) >= 0 {
			slot.stamp = t.numbersAfterYear(t.year(0), 0).stamp
		}
	}
	return slot.stamp
}

// outsideNumbers sets the high bit of each byte that is not a digit, - . or /.
func outsideNumbers(word uint64) uint64 {
	const eachByte = 0x0101010101010101
	low := word & (0x7f * eachByte)
	return (^(low + (0x80-'-')*eachByte) | (low + (0x7f-'9')*eachByte) | word) & (0x80 * eachByte)
}
