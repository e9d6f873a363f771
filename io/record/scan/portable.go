package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	eachByte = 0x0101010101010101
	lowBits  = 0x7f * eachByte
	highBits = 0x80 * eachByte
	// gather, as a factor, moves the high bit of each byte into the top byte.
	gather = 0x0002040810204081
)

// markPortable stores base plus the position of each target in text, whose
// length is a multiple of stride, and returns their number.
func markPortable(text []byte, base uint32, what target, inWord bool, out []uint32) int {
	carry := uint64(1)
	if inWord {
		carry = 0
	}
	n := 0
	for ; len(text) >= stride; text, base = text[stride:], base+stride {
		var mask uint64
		if what == wordEdges {
			ends := wordEndMask((*[stride]byte)(text))
			mask, carry = ends^(ends<<1|carry), ends>>63
		} else {
			mask = lineEndMask((*[stride]byte)(text))
		}
		n = storePositions(out, n, mask, base)
	}
	return n
}

// markLineFeedsPortable stands on the standard library's vectors.
func markLineFeedsPortable(text []byte, base uint32, out []uint32) (n int) {
	if bytes.IndexByte(text, '\r') >= 0 {
		return -1
	}
	for at := 0; ; at, n = at+1, n+1 {
		ahead := bytes.IndexByte(text[at:], '\n')
		if ahead < 0 {
			return n
		}
		at += ahead
		out[n] = base + uint32(at)
	}
}

// storePositions stores base plus the number of each bit of mask from n on, and returns their end.
func storePositions(out []uint32, n int, mask uint64, base uint32) int {
	// Four at a time, wanted or not, because a branch for each is mispredicted.
	end := n + bits.OnesCount64(mask)
	for ; n < end; n += 4 {
		four := (*[4]uint32)(out[n:])
		four[0], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
		four[1], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
		four[2], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
		four[3], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
	}
	return end
}

func wordEndMask(text *[stride]byte) (mask uint64) {
	for i := 0; i < stride; i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		low := word & lowBits
		ends := within(low, '\t', '\r')&differs(low, '\v') | ^differs(low, ' ')
		mask = mask>>8 | (ends&^word&highBits)*gather&(0xff<<56)
	}
	return mask
}

func lineEndMask(text *[stride]byte) (mask uint64) {
	for i := 0; i < stride; i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		low := word & lowBits
		others := differs(low, '\n')&differs(low, '\r') | word
		mask = mask>>8 | (^others&highBits)*gather&(0xff<<56)
	}
	return mask
}

// differs sets the high bit of each 7-bit byte of low that is not c.
func differs(low uint64, c byte) uint64 { return low ^ uint64(c)*eachByte + lowBits }

// within sets the high bit of each 7-bit byte of low that lies from first to last.
func within(low uint64, first, last byte) uint64 {
	return (low + uint64(0x80-first)*eachByte) &^ (low + uint64(0x7f-last)*eachByte)
}

// LowerASCII lowers A to Z in place and reports whether all of text is ASCII.
func LowerASCII(text []byte) bool {
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		upper := within(word&lowBits, 'A', 'Z') &^ word & highBits
		binary.LittleEndian.PutUint64(text, word|upper>>2)
		all |= word
	}
	for i, c := range text {
		if c-'A' <= 'Z'-'A' {
			text[i] = c + 'a' - 'A'
		}
		all |= uint64(c)
	}
	return all&highBits == 0
}
