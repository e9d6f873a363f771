package parquet

import (
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go"
)

var errFewerValues = errors.New("a column has fewer values than there are rows")

// A page is a stretch of a column's values, as the library has decoded them. Nothing is spent
// on a value until it is asked for.
type page struct {
	// size counts the values, with the nulls.
	size int
	// data holds entries of one width, or else between offsets.
	data    []byte
	width   int
	offsets []uint32
	// entries has that of each value, or -1 for a null. It is nil if each value is the entry at its index.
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

// A pageReader goes through the pages of a column in one row group.
type pageReader struct {
	column *column
	source parquet.Pages
	// page points into stored, until the next is read.
	page   page
	stored parquet.Page
	// values is the library's reader of that page, which has given so many.
	values parquet.ValueReader
	given  int
	// These keep their memory from page to page.
	entries  []int32
	booleans []byte
}

// next reads a page that is not empty, or returns io.EOF.
func (r *pageReader) next() (err error) {
	for r.release(); err == nil && r.page.size == 0; {
		r.release()
		if r.stored, err = r.source.ReadPage(); err == nil {
			r.page.size = int(r.stored.NumValues())
		}
	}
	if err != nil {
		return err
	}
	r.page.repetitions, r.page.definitions = r.stored.RepetitionLevels(), r.stored.DefinitionLevels()
	if dictionary := r.stored.Dictionary(); dictionary != nil {
		indexes := r.stored.Data()
		r.page.entries = indexes.Int32()
		r.takeData(dictionary.Page())
	} else {
		r.takeData(r.stored)
	}
	if r.stored.NumNulls() > 0 {
		r.placeNulls()
	}
	return nil
}

func (r *pageReader) takeData(from parquet.Page) {
	p, values := &r.page, from.Data()
	p.data, p.offsets = values.Data()
	switch p.width = r.column.width; {
	case r.column.kind == parquet.Boolean:
		r.booleans = r.booleans[:0]
		for i := range from.NumValues() - from.NumNulls() {
			r.booleans = append(r.booleans, p.data[i/8]>>(i%8)&1)
		}
		p.data = r.booleans
	case p.data == nil:
		p.data = []byte{} // an empty value must not be nil
	}
	p.data = slices.Clip(p.data) // so that damage cannot lead beyond it
}

// placeNulls spreads the entries out, since nulls have none.
func (r *pageReader) placeNulls() {
	p, present := &r.page, int32(0)
	r.entries = slices.Grow(r.entries[:0], p.size)[:p.size]
	for i := range r.entries {
		switch {
		case p.definitions == nil || int(p.definitions[i]) != r.column.defined:
			r.entries[i] = -1
		case p.entries != nil:
			r.entries[i], present = p.entries[present], present+1
		default:
			r.entries[i], present = present, present+1
		}
	}
	p.entries = r.entries
}

// fill sets dst to the page's values from an index on, as the library has them. It cannot go back.
func (r *pageReader) fill(dst []parquet.Value, from int) error {
	if r.values == nil {
		r.values = r.stored.Values()
	}
	for r.given < from+len(dst) {
		into := dst[max(r.given-from, 0):]
		if r.given < from { // these are passed over
			into = dst[:min(from-r.given, len(dst))]
		}
		n, _ := r.values.ReadValues(into) // from memory, so it can only end early
		if n == 0 {
			return errFewerValues
		}
		r.given += n
	}
	return nil
}

func (r *pageReader) release() {
	parquet.Release(r.stored)
	r.page, r.stored, r.values, r.given = page{}, nil, nil, 0
}

func (r *pageReader) close() {
	r.release()
	_ = r.source.Close() // it was only read
}
