package scan

import (
	"encoding/binary"
	"math/bits"
)

// These searches mostly end within a few bytes, before vectors would pay.

// wordAt returns eight bytes from a position within text. Those beyond its end are pad.
func wordAt(text []byte, at int, pad byte) uint64 {
	if at+8 <= len(text) {
		return binary.LittleEndian.Uint64(text[at:])
	}
	return lastWord(text[at:], pad)
}

func lastWord(rest []byte, pad byte) uint64 {
	var word [8]byte
	if cap(rest) >= len(word) {
		word = [8]byte(rest[:len(word)])
	} else {
		copy(word[:], rest)
	}
	kept := uint64(1)<<(8*len(rest)) - 1
	return binary.LittleEndian.Uint64(word[:])&kept | uint64(pad)*eachByte&^kept
}

// SkipPlainJSON returns how many bytes of text come before a control character, a quote, a backslash, or
// anything beyond ASCII.
func SkipPlainJSON(text []byte) int {
	for at := 0; ; at += 8 {
		word := wordAt(text, at, 0)
		low := word & lowBits
		plain := within(low, ' ', 0x7f) & differs(low, '"') & differs(low, '\\') &^ word
		if others := ^plain & highBits; others != 0 {
			return at + bits.TrailingZeros64(others)/8
		}
	}
}

// BetweenBlanks returns the nth of the fields that lie between runs of spaces and tabs, counted from 1.
func BetweenBlanks(line []byte, n int) (start, end int, ok bool) {
	// A field has two edges: its first byte, and the one after its last.
	skip, carry := 2*(n-1), uint64(0x80)
	for at := 0; at <= len(line); at += 8 {
		word := wordAt(line, at, ' ')
		low := word & lowBits
		blanks := ^(differs(low, ' ')&differs(low, '\t') | word) & highBits
		edges := blanks ^ (blanks<<8 | carry)
		carry = blanks >> 56
		if found := int(edges >> 7 * eachByte >> 56); found <= skip {
			skip -= found
			continue
		}
		for ; skip > 0; skip-- {
			edges &= edges - 1
		}
		if !ok {
			start, ok, edges = at+bits.TrailingZeros64(edges)/8, true, edges&(edges-1)
		}
		if edges != 0 {
			return start, at + bits.TrailingZeros64(edges)/8, true
		}
	}
	return 0, 0, false
}
