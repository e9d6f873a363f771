package parquet

import (
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go"
)

var errFewerValues = errors.New("a column has fewer values than there are rows")

// A pageReader goes through the pages of a column in one row group.
type pageReader struct {
	column *column
	source parquet.Pages
	// whole points into stored, until the next is read. Its nulls have no entries yet.
	stored   parquet.Page
	whole    page
	hasNulls bool
	// page is the current part of whole. It begins at start, and present counts the entries up to its end.
	page           page
	start, present int
	// passed counts the values of the row group before it.
	passed int

	// values is the library's reader of stored, which has given so many.
	values parquet.ValueReader
	given  int
	// These keep their memory from page to page.
	entries  []int32
	booleans []byte
}

// next moves on to a page that is not empty, or returns io.EOF.
func (r *pageReader) next() error {
	r.start, r.passed = r.start+r.page.size, r.passed+r.page.size
	for r.start == r.whole.size {
		if err := r.read(); err != nil {
			return err
		}
	}
	if r.page = r.whole; r.hasNulls {
		r.placeSomeNulls()
	}
	return nil
}

func (r *pageReader) read() error {
	parquet.Release(r.stored)
	*r = pageReader{column: r.column, source: r.source, passed: r.passed, entries: r.entries, booleans: r.booleans}
	stored, err := r.source.ReadPage()
	if err != nil {
		return err
	}
	r.stored, r.hasNulls = stored, stored.NumNulls() > 0
	r.whole = page{size: int(stored.NumValues()), repetitions: stored.RepetitionLevels(), definitions: stored.DefinitionLevels()}
	if dictionary := stored.Dictionary(); dictionary != nil {
		indexes := stored.Data()
		r.whole.entries, stored = indexes.Int32(), dictionary.Page()
	}
	r.takeData(stored)
	return nil
}

func (r *pageReader) takeData(from parquet.Page) {
	values := from.Data()
	data, offsets := values.Data()
	switch {
	case r.column.kind == parquet.Boolean:
		r.booleans = r.booleans[:0]
		for i := range from.NumValues() - from.NumNulls() {
			r.booleans = append(r.booleans, data[i/8]>>(i%8)&1)
		}
		data = r.booleans
	case data == nil:
		data = []byte{} // an empty value must not be nil
	}
	// Damage must not lead into their spare capacity.
	r.whole.data, r.whole.offsets, r.whole.width = slices.Clip(data), slices.Clip(offsets), r.column.width
}

// placeSomeNulls cuts the page down to its next values, and gives each an entry. For whole pages, the
// entries of a wide table would take far more memory than its values.
func (r *pageReader) placeSomeNulls() {
	most := batchSize
	if r.column.repeated {
		most *= 8
	}
	p, present := &r.page, int32(r.present)
	p.size = min(p.size-r.start, most-r.passed%most) // in step with the other columns
	if p.repetitions != nil {
		p.repetitions = p.repetitions[r.start:][:p.size]
	}
	if p.definitions != nil {
		p.definitions = p.definitions[r.start:][:p.size]
	}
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
	p.entries, r.present = r.entries, int(present)
}

// fill sets dst to the page's values from an index on, as the library has them. They must
// come after those of the call before.
func (r *pageReader) fill(dst []parquet.Value, from int) error {
	if r.values == nil {
		r.values = r.stored.Values()
	}
	for from += r.start; r.given < from+len(dst); {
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

func (r *pageReader) close() {
	parquet.Release(r.stored)
	_ = r.source.Close() // it was only read
}
