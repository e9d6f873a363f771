package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
)

// flatColumns reads side by side some columns that have one value for each row.
type flatColumns struct {
	readers []columnReader
	// values holds each column's values in the current rows.
	values [][]parquet.Value
	// row is how many have been read, of all those in the group.
	row, rows int64
}

type columnReader struct {
	parquet.ColumnChunkValueReader
	// unread is within buffer, and points into a page that the next read may release.
	buffer, unread []parquet.Value
	hasBytes       bool
}

func newFlatColumns(g group, chosen []int) *flatColumns {
	const mostValues = 64 << 10
	f := &flatColumns{values: make([][]parquet.Value, len(chosen)), rows: g.NumRows()}
	for _, at := range chosen {
		f.readers = append(f.readers, columnReader{
			ColumnChunkValueReader: parquet.NewColumnChunkValueReader(g.ColumnChunks()[at]),
			buffer:                 make([]parquet.Value, min(batchSize, mostValues/len(chosen)+1)),
			hasBytes:               g.ColumnChunks()[at].Type().Kind() >= parquet.ByteArray,
		})
	}
	return f
}

// next moves on to the next rows, and returns how many those are. They end with any column's page, or sooner if they are large.
func (f *flatColumns) next() (int, error) {
	rows := int(min(f.rows-f.row, batchSize))
	for i := range f.readers {
		r := &f.readers[i]
		if len(r.unread) == 0 {
			// After the end of a page, this brings the column back in step with the others.
			n, err := r.ReadValues(r.buffer[f.row%int64(len(r.buffer)):])
			if errors.Is(err, io.EOF) {
				return 0, errFewerValues
			}
			if err != nil {
				return 0, err
			}
			r.unread = r.buffer[f.row%int64(len(r.buffer)):][:n]
		}
		rows = min(rows, len(r.unread))
	}
	for rows > 1 && f.bytesIn(rows) > batchBytes {
		rows /= 2
	}
	for i := range f.readers {
		r := &f.readers[i]
		f.values[i], r.unread = r.unread[:rows], r.unread[rows:]
	}
	f.row += int64(rows)
	return rows, nil
}

func (f *flatColumns) bytesIn(rows int) (size int) {
	for _, r := range f.readers {
		for i := 0; r.hasBytes && i < rows; i++ {
			size += len(r.unread[i].ByteArray())
		}
	}
	return size
}

func (f *flatColumns) close() {
	for _, r := range f.readers {
		_ = r.Close() // it was only read
	}
}
