//go:build !purego

package scan

import (
	"math/bits"

	"golang.org/x/sys/cpu"
)

var (
	hasVector     = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT
	hasWideVector = hasVector && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2
)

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
	set, edges, carry := &lineEndSet, uint64(0), uint64(0)
	if what == wordEdges {
		set, edges = &wordEndSet, ^uint64(0)
	}
	if what == wordEdges && !inWord {
		carry = 1
	}
	switch {
	case hasWideVector:
		return markAVX512(text, base, set, edges, carry, &out[0])
	case hasVector:
		return markAVX2(text, base, set, edges, carry, &bitPositions, &out[0])
	}
	return markPortable(text, base, what, inWord, out)
}

// markLineFeeds is mark for long lines that end in LF. It returns -1 to leave the text to mark, as it must if that has a CR.
func markLineFeeds(text []byte, base uint32, out []uint32) int {
	switch {
	case hasWideVector: // mark has twice the width there
		return -1
	case hasVector:
		return markLineFeedsAVX2(text, base, &out[0])
	}
	return markLineFeedsPortable(text, base, out)
}

//go:noescape
func markLineFeedsAVX2(text []byte, base uint32, out *uint32) int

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

func (c *Classes) classify(text []byte, dst []Masks) {
	switch {
	case hasWideVector:
		classifyAVX512(text, c, &dst[0])
	case hasVector:
		classifyAVX2(text, c, &dst[0])
	default:
		c.classifyPortable(text, dst)
	}
}

func positions(masks []uint64, base uint32, out []uint32) int {
	switch {
	case hasWideVector:
		return positionsAVX512(masks, base, &out[0])
	case hasVector:
		return positionsAVX2(masks, base, &bitPositions, &out[0])
	}
	return positionsPortable(masks, base, out)
}

//go:noescape
func classifyAVX2(text []byte, classes *Classes, dst *Masks)

// firstAVX2 reads 64 bytes, which must be within the capacity of text.
//
//go:noescape
func firstAVX2(text []byte, classes *Classes) uint64

//go:noescape
func positionsAVX2(masks []uint64, base uint32, positions *[256][8]byte, out *uint32) int

//go:noescape
func markAVX512(text []byte, base uint32, set *[16]byte, edges, carry uint64, out *uint32) int

//go:noescape
func classifyAVX512(text []byte, classes *Classes, dst *Masks)

//go:noescape
func positionsAVX512(masks []uint64, base uint32, out *uint32) int

func (e *Escapes) decode(out, text []byte, stops []uint64, skip uint) (read, written int) {
	switch {
	case hasWideVector:
		return decodeAVX512(&out[0], &text[0], stops, skip, e)
	case hasVector:
		return decodeAVX2(&out[0], &text[0], stops, skip, e, &bitPositions)
	}
	return e.decodePortable(out, text, stops, skip)
}

//go:noescape
func decodeAVX512(out, text *byte, stops []uint64, skip uint, escapes *Escapes) (read, written int)

//go:noescape
func decodeAVX2(out, text *byte, stops []uint64, skip uint, escapes *Escapes, positions *[256][8]byte) (read, written int)
