package parquet

import (
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

var errFewerValues = errors.New("a column has fewer values than there are rows")

// A groupReader reads some columns of a row group side by side.
type groupReader struct {
	columns []columnReader
	// row is how many have been read, of all those in the group.
	row, rows int64
}

func (s *source) openGroup(g group, chosen []int) *groupReader {
	const mostValues = 64 << 10
	reader := &groupReader{rows: g.NumRows()}
	for _, at := range chosen {
		reader.columns = append(reader.columns, columnReader{
			column: &s.columns[at], pages: parquet.NewColumnChunkValueReader(g.ColumnChunks()[at]),
			readSize: min(batchSize, mostValues/len(chosen)+1),
		})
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
		if c := &reader.columns[i]; c.kind >= parquet.ByteArray {
			values := c.between(0, rows)
			for i := range values {
				size += len(values[i].ByteArray())
			}
		}
	}
	return size
}

func (reader *groupReader) close() {
	for _, c := range reader.columns {
		_ = c.pages.Close() // it was only read
	}
}

type columnReader struct {
	*column
	pages    parquet.ColumnChunkValueReader
	readSize int
	// values may point into a page that the next read releases.
	values []parquet.Value
	// For a list, bounds holds where each whole row of values starts, and where the last ends.
	bounds []int
	// Of the whole rows, first is the first current one. current is how many those are.
	first, current, whole int
}

// between returns the values of some rows, counted from the first current one.
func (r *columnReader) between(from, to int) []parquet.Value {
	if r.repeated {
		return r.values[r.bounds[r.first+from]:r.bounds[r.first+to]]
	}
	return r.values[r.first+from : r.first+to]
}

// keep returns the values of some current rows, which it moves up over the others.
func (r *columnReader) keep(rows []uint16) []parquet.Value {
	values, n := r.between(0, r.current), 0
	for _, row := range rows {
		if r.repeated {
			n += copy(values[n:], r.between(int(row), int(row)+1))
		} else {
			values[n], n = values[row], n+1
		}
	}
	return values[:n]
}

// moveOn leaves the current rows, which end at a row of the group, and returns how many are ready after them.
func (r *columnReader) moveOn(row int64) (ready int, err error) {
	r.first, r.current = r.first+r.current, 0
	switch {
	case r.first < r.whole:
		return r.whole - r.first, nil
	case r.repeated:
		err = r.readLists()
		r.whole = len(r.bounds) - 1
	default:
		// After the end of a page, a shorter read brings the column back in step with the others.
		r.values = r.values[:0]
		err = r.read(r.readSize - int(row%int64(r.readSize)))
		r.whole = len(r.values)
	}
	if r.first = 0; errors.Is(err, io.EOF) {
		return 0, errFewerValues
	}
	return r.whole, err
}

// read appends at least one value, unless it fails.
func (r *columnReader) read(most int) error {
	size := len(r.values)
	r.values = slices.Grow(r.values, most)
	n, err := r.pages.ReadValues(r.values[size : size+most])
	r.values = r.values[:size+n]
	return err
}

// readLists reads until a row is whole, which only the start of the next one shows.
func (r *columnReader) readLists() error {
	if len(r.bounds) > 0 {
		r.values = slices.Delete(r.values, 0, r.bounds[r.whole])
	}
	r.bounds = append(r.bounds[:0], 0)
	for own := 0; len(r.bounds) == 1; {
		for ; own < len(r.values); own++ {
			r.values[own] = r.values[own].Clone()
		}
		if err := r.read(r.readSize); errors.Is(err, io.EOF) && own > 0 {
			r.bounds = append(r.bounds, own)
		} else if err != nil {
			return err
		}
		for i := max(own, 1); i < len(r.values); i++ {
			if r.values[i].RepetitionLevel() == 0 {
				r.bounds = append(r.bounds, i)
			}
		}
	}
	return nil
}
