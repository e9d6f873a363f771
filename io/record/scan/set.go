package scan

import "slices"

// A Set is some bytes to look for, of at most eight different high nibbles.
type Set struct {
	members [256]uint8
	// A byte is a member if the entries for its two nibbles share a bit.
	nibbles [2][16]byte
}

// NewSet returns the set of the bytes in members.
func NewSet(members string) *Set {
	s, used := &Set{}, 0
	for _, c := range []byte(members) {
		high := &s.nibbles[1][c>>4]
		if *high == 0 {
			*high, used = 1<<used, used+1
		}
		s.nibbles[0][c&0xf] |= *high
		s.members[c] = 1
	}
	if used > 8 {
		panic("scan: a set has more than eight high nibbles")
	}
	return s
}

// AppendMarks appends the position of each member in text.
func (s *Set) AppendMarks(marks []uint32, text []byte) []uint32 {
	for at := 0; at < len(text); at += chunk {
		piece := text[at:min(at+chunk, len(text))]
		marks = slices.Grow(marks, chunk+overrun)
		out := marks[len(marks):cap(marks)]
		whole := len(piece) &^ (stride - 1)
		n := s.mark(piece[:whole], uint32(at), out)
		n += s.markPortable(piece[whole:], uint32(at+whole), out[n:])
		marks = marks[:len(marks)+n]
	}
	return marks
}

// markPortable has no branch that depends on the text.
func (s *Set) markPortable(text []byte, base uint32, out []uint32) (n int) {
	for i, c := range text {
		out[n] = base + uint32(i)
		n += int(s.members[c])
	}
	return n
}
