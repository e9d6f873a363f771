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

// AppendBetweenBlanks appends, for each line, the nth of the fields that lie between runs of spaces and tabs, or
// the zero span. Fields count from 1. The lines must be in order.
func AppendBetweenBlanks(fields []Span, text []byte, lines []Span, n int) []Span {
	// Short lines share a mask. This one has the bytes from base on that are no blanks, up to reach.
	var filled uint64
	var base, reach uint32
	for _, line := range lines {
		if line.End-line.Start >= stride {
			fields = append(fields, betweenBlanks(text, line, n))
			continue
		}
		if line.End >= reach {
			base, reach, filled = line.Start, line.Start+stride, ^blanks.First(text[line.Start:])
		}
		within := filled >> ((line.Start - base) % stride) & (1<<(line.End-line.Start) - 1)
		starts, ends := within&^(within<<1), within<<1&^within
		for skip := min(n, stride); skip > 1; skip-- {
			starts, ends = starts&(starts-1), ends&(ends-1)
		}
		var field Span
		if starts != 0 {
			field = Span{line.Start + uint32(bits.TrailingZeros64(starts)), line.Start + uint32(bits.TrailingZeros64(ends))}
		}
		fields = append(fields, field)
	}
	return fields
}

// betweenBlanks is for one line of any length.
func betweenBlanks(text []byte, span Span, n int) (field Span) {
	line, hasStarted := span.In(text), false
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
		if !hasStarted {
			field.Start, hasStarted, edges = span.Start+uint32(at+bits.TrailingZeros64(edges)), true, edges&(edges-1)
		}
		if edges != 0 {
			return Span{field.Start, span.Start + uint32(at+bits.TrailingZeros64(edges))}
		}
	}
	return Span{}
}
