//go:build !purego

package scan

import (
	"math/bits"

	"golang.org/x/sys/cpu"
)

var hasVector = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// The sets hold each member at the index of its low four bits, so a byte is a
// member when it equals its own entry.
var (
	wordEndSet = nibbleSet(WordEnds)
	lineEndSet = nibbleSet("\n\r")
)

func nibbleSet(members string) (set [16]byte) {
	for i := range set {
		set[i] = 0xff
	}
	for _, c := range []byte(members) {
		set[c&0xf] = c
	}
	return set
}

// bitPositions lists, for each byte, where its set bits are.
var bitPositions = func() (table [256][8]byte) {
	for b := range table {
		for i, rest := 0, uint(b); rest != 0; i, rest = i+1, rest&(rest-1) {
			table[b][i] = byte(bits.TrailingZeros(rest))
		}
	}
	return table
}()

func mark(text []byte, base uint32, what target, inWord bool, out []uint32) int {
	switch {
	case !hasVector:
		return markPortable(text, base, what, inWord, out)
	case what == lineEnds:
		return markAVX2(text, base, &lineEndSet, 0, 0, &bitPositions, &out[0])
	case inWord:
		return markAVX2(text, base, &wordEndSet, ^uint64(0), 0, &bitPositions, &out[0])
	default:
		return markAVX2(text, base, &wordEndSet, ^uint64(0), 1, &bitPositions, &out[0])
	}
}

func indexDateNumber(text []byte) int {
	// The last load reaches past the text, so it needs spare capacity.
	if hasVector && cap(text)-len(text) >= stride {
		return indexDateNumberAVX2(text)
	}
	return indexDateNumberPortable(text)
}

// markAVX2 marks the members of set or, if edges is all ones, the places where
// membership changes; carry is 1 if the byte before text was a member.
//
//go:noescape
func markAVX2(text []byte, base uint32, set *[16]byte, edges, carry uint64, positions *[256][8]byte, out *uint32) int

//go:noescape
func indexDateNumberAVX2(text []byte) int

func (s *Set) mark(text []byte, base uint32, out []uint32) int {
	if !hasVector {
		return s.markPortable(text, base, out)
	}
	return markSetAVX2(text, base, &s.nibbles, &bitPositions, &out[0])
}

//go:noescape
func markSetAVX2(text []byte, base uint32, nibbles *[2][16]byte, positions *[256][8]byte, out *uint32) int
