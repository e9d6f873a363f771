package near

import (
	"math"
	"math/bits"
	"slices"
)

// A shingleSet holds the distinct shingles of one text, each as the place where it first occurs.
type shingleSet struct {
	text *shingled
	// slots holds the high half of a shingle's hash, and one more than its place.
	slots []uint64
	size  int
}

// reset makes room for so many shingles of a text.
func (s *shingleSet) reset(text *shingled, shingles int) {
	slots := 1 << bits.Len(uint(2*shingles))
	s.text, s.size, s.slots = text, 0, slices.Grow(s.slots[:0], slots)[:slots]
	clear(s.slots)
}

// find returns the first place of a shingle of any text, or -1 and the slot where it would go.
func (s *shingleSet) find(text *shingled, at int) (first int, free *uint64) {
	hash := text.hashes[at]
	for i := hash; ; i++ {
		slot := &s.slots[i&uint64(len(s.slots)-1)]
		if *slot == 0 {
			return -1, slot
		}
		if first := int(uint32(*slot)) - 1; *slot>>32 == hash>>32 && s.text.sameWords(first, text, at, text.width) == text.width {
			return first, nil
		}
	}
}

// add returns the first place of the shingle at a place of the set's own text.
func (s *shingleSet) add(at int) int {
	first, free := s.find(s.text, at)
	if first >= 0 {
		return first
	}
	*free, s.size = s.text.hashes[at]>>32<<32|uint64(at+1), s.size+1
	return at
}

// A comparer compares one text with others.
type comparer struct {
	own, others shingleSet
	// firsts holds the first place of each shingle of the text. met is 1 there once another has it too.
	firsts []uint32
	met    []uint8
	// missing holds the places of the other's shingles that the text does not have.
	missing []uint32
}

func (c *comparer) start(text *shingled) {
	c.own.reset(text, len(text.hashes))
	c.firsts = slices.Grow(c.firsts[:0], len(text.hashes))[:len(text.hashes)]
	for at := range c.firsts {
		c.firsts[at] = uint32(c.own.add(at))
	}
}

// overlap returns how many distinct shingles both texts have, and how many either has. Where it is plain
// early that the first is less than a share of the second, it returns none for the first.
func (c *comparer) overlap(other *shingled, share float64) (both, either int) {
	text := c.own.text
	if text.width != other.width || text.width == 0 {
		return 0, 1
	}
	c.met, c.missing = slices.Grow(c.met[:0], len(c.firsts))[:len(c.firsts)], c.missing[:0]
	clear(c.met)
	for at := 0; at < len(other.hashes); {
		twin, _ := c.own.find(other, at)
		if twin < 0 {
			c.missing, at = append(c.missing, uint32(at)), at+1
			continue
		}
		// Where one shingle is the same, mostly the next words are too.
		run := 1 + text.sameWords(twin+text.width, other, at+text.width, math.MaxInt)
		for _, first := range c.firsts[twin : twin+run] {
			both, c.met[first] = both+1-int(c.met[first]), 1
		}
		at += run
	}
	if float64(both+1) < share*float64(c.own.size) {
		return 0, 1
	}
	c.others.reset(other, len(c.missing))
	for _, at := range c.missing {
		c.others.add(int(at))
	}
	return both, c.own.size + c.others.size
}
