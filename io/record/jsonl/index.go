package jsonl

import (
	"math"
	"math/bits"

	"github.com/beamtally/beamtally/io/record/scan"
)

const (
	quotes = iota
	backslashes
	punctuation
	lineFeeds
)

var classes = scan.NewClasses(`"`, `\`, "{}[]:", "\n")

// An index is where the structure of a text is.
type index struct {
	// marks holds the positions of the line feeds, of the brackets, colons and backslashes outside
	// strings, and of the quotes that close strings with escapes.
	marks []uint32
	// stops has a bit for each quote that opens or closes a string, and for each backslash that
	// starts an escape.
	stops []uint64
	// broken is the position of the first line feed within a string. Each line starts outside one.
	broken int

	masks  []scan.Masks
	marked [scan.Chunk / scan.Stride]uint64
	// These are what the last mask leaves to the next.
	inString, escaped, carry uint64
}

func (x *index) build(text []byte, from int) {
	x.marks, x.broken = x.marks[:0], math.MaxInt
	x.inString, x.escaped, x.carry = 0, 0, 0
	if size := len(text)/scan.Stride + 1; size > cap(x.stops) {
		x.stops = make([]uint64, size, 2*size)
	}
	x.stops = x.stops[:len(text)/scan.Stride+1]
	x.stops[len(x.stops)-1] = 0
	// What comes before from is no part of any value.
	skipped := uint64(1)<<(from%scan.Stride) - 1
	for at := from &^ (scan.Stride - 1); at < len(text); at, skipped = at+scan.Chunk, 0 {
		x.masks = classes.Classify(x.masks, text[at:min(at+scan.Chunk, len(text))])
		for class := range x.masks[0] {
			x.masks[0][class] &^= skipped
		}
		x.follow(at)
		x.marks = scan.AppendPositions(x.marks, x.marked[:len(x.masks)], uint32(at))
	}
}

// follow tells strings from structure in the masks of one chunk.
func (x *index) follow(start int) {
	const oddBits = 0xaaaaaaaaaaaaaaaa
	masks, inString, escaped, carry := x.masks, x.inString, x.escaped, x.carry
	marked, stops := x.marked[:len(masks)], x.stops[start/scan.Stride:][:len(masks)]
	for i := range masks {
		m := &masks[i]
		// In a run of backslashes every other one starts an escape. The subtraction ripples through
		// each run, and so shows whether that starts at an odd or an even bit.
		free := m[backslashes] &^ escaped
		pairs := ((free<<1 | oddBits) - free) ^ oddBits
		escapes, bounds := pairs&m[backslashes], m[quotes]&^(pairs^(m[backslashes]|escaped))
		escaped = escapes >> 63
		inString = scan.Between(bounds, inString)
		if inString&m[lineFeeds] != 0 {
			inString = x.closeAtLineFeeds(inString, m[lineFeeds], start+i*scan.Stride)
		}
		// Adding an escape to its string carries into the closing quote.
		var sum uint64
		sum, carry = bits.Add64(inString, escapes&inString, carry)
		marked[i], stops[i] = (m[punctuation]|escapes|sum)&^inString|m[lineFeeds], bounds|escapes
	}
	x.inString, x.escaped, x.carry = inString, escaped, carry
}

func (x *index) closeAtLineFeeds(inString, lineFeeds uint64, start int) uint64 {
	for inString&lineFeeds != 0 {
		at := bits.TrailingZeros64(inString & lineFeeds)
		inString, x.broken = inString^math.MaxUint64<<at, min(x.broken, start+at)
	}
	return inString
}

// nextStop returns the first stop from a position on, which is beyond the text if there is none.
func (x *index) nextStop(from int) int {
	word := uint(from) / scan.Stride
	if rest := x.stops[word] >> (uint(from) % scan.Stride); rest != 0 {
		return from + bits.TrailingZeros64(rest)
	}
	for word++; word < uint(len(x.stops)); word++ {
		if x.stops[word] != 0 {
			return int(word)*scan.Stride + bits.TrailingZeros64(x.stops[word])
		}
	}
	return math.MaxInt32
}
