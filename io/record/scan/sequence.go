package scan

import (
	"math"
	"math/bits"
)

// SequenceSize is how many bytes in a row a sequence has: one for each class.
const SequenceSize = len(Masks{})

// NewSequence returns classes that have at least the given members. Each is widened to what two bits can tell.
func NewSequence(members *[SequenceSize][256]bool) *Classes {
	var widened [SequenceSize]string
	for class, isMember := range members {
		// Letters mostly have one value of this bit, and digits and punctuation the other.
		side := func(c int) int { return c >> 6 & 1 }
		var highs [16]bool
		var lows [2][16]bool
		for c := range isMember {
			if isMember[c] {
				highs[c>>4], lows[side(c)][c&0xf] = true, true
			}
		}
		var set []byte
		for c := range isMember {
			if highs[c>>4] && lows[side(c)][c&0xf] {
				set = append(set, byte(c))
			}
		}
		widened[class] = string(set)
	}
	return NewClasses(widened[:]...)
}

var inAll = Masks{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}

// SkipToSequence returns the offset of the first four bytes that are in the four classes in turn, or an
// earlier one. Beyond the end, it reads the spare capacity or zeros.
func (c *Classes) SkipToSequence(text []byte) int {
	// Masks are slow to read right after they are written, so those of a usual line are made together.
	var memory [4]Masks
	var padded [stride]byte
	for at := 0; at < len(text); {
		size := min(len(text)-at+stride-1, cap(text)-at, len(memory)*stride) &^ (stride - 1)
		window := text[at : at+size]
		if size == 0 {
			copy(padded[:], text[at:])
			window = padded[:]
		}
		masks := memory[:len(window)/stride]
		c.classify(window, masks)
		for i := range masks {
			// Nothing is known of the bytes after the window.
			m, next := &masks[i], &inAll
			if i+1 < len(masks) {
				next = &masks[i+1]
			}
			if found := m[0] & (m[1]>>1 | next[1]<<63) & (m[2]>>2 | next[2]<<62) & (m[3]>>3 | next[3]<<61); found != 0 {
				return min(at+i*stride+bits.TrailingZeros64(found), len(text))
			}
		}
		at += len(window)
	}
	return len(text)
}
