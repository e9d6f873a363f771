package parquet

import (
	"slices"
)

// A page is a stretch of a column's values, as the library has decoded them. A value is only
// looked at when it is asked for.
type page struct {
	// size counts the values, with the nulls.
	size int
	// data holds entries of one width, or else between offsets.
	data    []byte
	width   int
	offsets []uint32
	// entries maps each value to its entry, or a null to -1. It is nil if they are in the same order, without nulls.
	entries []int32
	// The levels are nil where they can only be 0.
	repetitions, definitions []byte
}

// value returns the bytes at an index, or nil for a null. A number is little-endian, and a boolean is one byte.
func (p *page) value(i int) []byte {
	if p.entries != nil {
		if i = int(p.entries[i]); i < 0 {
			return nil
		}
	}
	if p.width > 0 {
		return p.data[i*p.width:][:p.width]
	}
	return p.data[p.offsets[i]:p.offsets[i+1]]
}

func (p *page) levels(i int) (repetition, definition byte) {
	if p.repetitions != nil {
		repetition = p.repetitions[i]
	}
	if p.definitions != nil {
		definition = p.definitions[i]
	}
	return repetition, definition
}

// isDense reports whether the values lie in data one after another, between offsets.
func (p *page) isDense() bool { return p.entries == nil && p.width == 0 }

// bytesIn returns about how much some values take.
func (p *page) bytesIn(from, to int) int {
	const overhead = 4
	size := (to - from) * (overhead + p.width)
	switch {
	case p.isDense():
		size += int(p.offsets[to] - p.offsets[from])
	case p.width == 0:
		for i := from; i < to; i++ {
			size += len(p.value(i))
		}
	}
	return size
}

// reset empties a page that has memory of its own.
func (p *page) reset() {
	*p = page{
		data: slices.Grow(p.data[:0], 1), offsets: append(p.offsets[:0], 0), // an empty value must not be nil
		entries: p.entries[:0], repetitions: p.repetitions[:0], definitions: p.definitions[:0],
	}
}

// add copies a value into a page that has been reset.
func (p *page) add(value []byte, repetition, definition byte) {
	entry := int32(-1)
	if value != nil {
		entry, p.data = int32(len(p.offsets)-1), append(p.data, value...)
		p.offsets = append(p.offsets, uint32(len(p.data)))
	}
	p.size, p.entries = p.size+1, append(p.entries, entry)
	p.repetitions, p.definitions = append(p.repetitions, repetition), append(p.definitions, definition)
}
