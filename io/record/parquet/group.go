package parquet

import (
	"bytes"
	"errors"
	"io"
)

// A groupReader reads some columns of a row group side by side.
type groupReader struct {
	columns []columnReader
	// row is how many have been read, of all those in the group.
	row, rows int64
}

func (s *source) openGroup(g group, chosen []int) *groupReader {
	reader := &groupReader{rows: g.NumRows(), columns: make([]columnReader, len(chosen))}
	for i, at := range chosen {
		c := &s.columns[at]
		reader.columns[i] = columnReader{column: c, pages: pageReader{column: c, source: g.ColumnChunks()[at].Pages()}}
	}
	return reader
}

// next moves on to the next rows, and returns how many those are. They end with any column's page, or sooner if they are large.
func (reader *groupReader) next() (int, error) {
	rows := int(min(reader.rows-reader.row, batchSize))
	for i := range reader.columns {
		ready, err := reader.columns[i].moveOn(reader.row)
		if err != nil {
			return 0, err
		}
		rows = min(rows, ready)
	}
	for rows > 1 && reader.bytesIn(rows) > batchBytes {
		rows /= 2
	}
	for i := range reader.columns {
		reader.columns[i].current = rows
	}
	reader.row += int64(rows)
	return rows, nil
}

func (reader *groupReader) bytesIn(rows int) (size int) {
	for i := range reader.columns {
		c := &reader.columns[i]
		size += c.page.bytesIn(c.start(0), c.start(rows))
	}
	return size
}

func (reader *groupReader) close() {
	for i := range reader.columns {
		reader.columns[i].pages.close()
	}
}

type columnReader struct {
	*column
	pages pageReader
	// page has the current rows. It is the one that was read last, or else joined.
	page *page
	// Of its whole rows, first is the first current one. current is how many those are.
	first, current, whole int

	// For a list, bounds holds where each whole row starts, and where the last ends.
	bounds []int
	// rest is where the next row starts in the page that was read last.
	rest int
	// joined holds a row that reaches the end of a page, and so may go on in others.
	joined page
}

// start returns the index in the page of a row's first value. Rows count from the first current one.
func (r *columnReader) start(row int) int {
	if r.repeated {
		return r.bounds[r.first+row]
	}
	return r.first + row
}

// moveOn leaves the current rows, which end at a row of the group, and returns how many are ready after them.
func (r *columnReader) moveOn(row int64) (ready int, err error) {
	r.first, r.current = r.first+r.current, 0
	switch {
	case r.first < r.whole:
		return r.whole - r.first, nil
	case r.repeated:
		err = r.readLists(batchSize - int(row%batchSize)) // to stay in step with other lists
		r.whole = len(r.bounds) - 1
	default:
		err = r.pages.next()
		r.page, r.whole = &r.pages.page, r.pages.page.size
	}
	if r.first = 0; errors.Is(err, io.EOF) {
		return 0, errFewerValues
	}
	return r.whole, err
}

// readLists reads until a row is whole, which only the start of the next one shows.
func (r *columnReader) readLists(most int) error {
	if r.page = &r.pages.page; r.page.size == 0 {
		if err := r.pages.next(); err != nil {
			return err
		}
	}
	r.bounds = append(r.bounds[:0], r.rest)
	for i := r.rest + 1; i < r.page.size && len(r.bounds) <= most; i++ {
		if r.page.repetitions[i] == 0 {
			r.bounds, r.rest = append(r.bounds, i), i
		}
	}
	if len(r.bounds) > 1 {
		return nil
	}
	err := r.joinRow()
	r.page, r.bounds = &r.joined, append(r.bounds[:0], 0, r.joined.size)
	return err
}

func (r *columnReader) joinRow() error {
	r.joined.reset()
	for from, end := &r.pages.page, r.pages.page.size; ; {
		for ; r.rest < end; r.rest++ {
			repetition, definition := from.levels(r.rest)
			r.joined.add(from.value(r.rest), repetition, definition)
		}
		if end < from.size {
			return nil
		}
		r.rest = 0
		if err := r.pages.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if end = bytes.IndexByte(from.repetitions, 0); end < 0 {
			end = from.size
		}
	}
}
