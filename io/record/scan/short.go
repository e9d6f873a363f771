package scan

import "math/bits"

// These searches are for cells and lines, where a loop over bytes would mostly wait for its mispredicted end.

// First returns a bit for each of the first 64 bytes of text that is in any class.
func (c *Classes) First(text []byte) uint64 {
	if hasVector && cap(text) >= stride {
		return firstAVX2(text, c)
	}
	var mask uint64
	for i, b := range text[:min(len(text), stride)] {
		mask |= uint64(min(c.spread[b], 1)) << i
	}
	return mask
}

// Skip returns how many bytes of text come before one that is in any class.
func (c *Classes) Skip(text []byte) int {
	at := 0
	for ; hasVector && at+stride <= cap(text); at += stride {
		if mask := firstAVX2(text[at:], c); mask != 0 || at+stride >= len(text) {
			return min(at+bits.TrailingZeros64(mask), len(text))
		}
	}
	for at < len(text) && c.spread[text[at]] == 0 {
		at++
	}
	return at
}

var blanks = NewClasses(" \t")

// BetweenBlanks returns the nth of the fields that lie between runs of spaces and tabs, counted from 1.
func BetweenBlanks(line []byte, n int) (start, end int, ok bool) {
	// A field has two edges: its first byte, and the one after its last.
	skip, carry := 2*(n-1), uint64(0)
	for at := 0; at <= len(line); at += stride {
		within := ^blanks.First(line[at:]) & (1<<min(uint(len(line)-at), stride) - 1)
		edges := within ^ (within<<1 | carry)
		carry = within >> 63
		if found := bits.OnesCount64(edges); found <= skip {
			skip -= found
			continue
		}
		for ; skip > 0; skip-- {
			edges &= edges - 1
		}
		if !ok {
			start, ok, edges = at+bits.TrailingZeros64(edges), true, edges&(edges-1)
		}
		if edges != 0 {
			return start, at + bits.TrailingZeros64(edges), true
		}
	}
	return 0, 0, false
}
