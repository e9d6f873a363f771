package csv

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
)

// shape is a [record.Shape].
type shape struct {
	Rows dialect
	// Header is as it is written, and Columns what it says.
	Header  string
	Columns []string
	Guarded bool
}

func (s shape) Dialect() record.Dialect {
	return record.Dialect{Format: "csv", Delimiter: s.Rows.Delimiter, Quoting: string(s.Rows.Quoting), Header: s.Header != "", Guarded: s.Guarded}
}

// splitters holds one pool for each dialect.
var splitters sync.Map

func (s shape) split(text []byte, use func(*row)) error {
	pool, ok := splitters.Load(s.Rows)
	if !ok {
		pool, _ = splitters.LoadOrStore(s.Rows, &sync.Pool{New: func() any { return newSplitter(s.Rows) }})
	}
	rows := pool.(*sync.Pool).Get().(*splitter)
	defer pool.(*sync.Pool).Put(rows)
	return rows.split(text, 0, func(r *row) error {
		use(r)
		return nil
	})
}

// NewCellReader calls a column without a name by its number.
func (s shape) NewCellReader() record.CellReader {
	rows, names := newSplitter(s.Rows), slices.Clip(s.Columns)
	var b record.Batch
	var cells []record.Cell
	take := func(r *row) error {
		for s.Header == "" && len(names) < len(r.cells) {
			names = append(names, strconv.Itoa(len(names)+1))
		}
		for i := range min(len(r.cells), len(names)) {
			if value := s.Rows.value(&b, &r.cells[i]); value != record.Missing {
				if s.Guarded {
					value = unguard(b.Text, value)
				}
				cells = record.AppendCell(cells, names[i], value.In(b.Text), false)
			}
		}
		return nil
	}
	return func(text []byte) ([]record.Cell, error) {
		b.Text, cells = slices.Grow(append(b.Text[:0], text...), blocks.Slack), cells[:0] // values with escapes are put after it
		err := rows.split(b.Text, 0, take)
		return cells, err
	}
}

func (s shape) AppendRow(dst, text []byte, countColumn string, count int64) []byte {
	if countColumn == "" {
		return append(append(dst, text...), '\n')
	}
	// The count must stand under its name, also in a row that is short or ends in delimiters.
	missing := 0
	if len(s.Columns) > 0 {
		_ = s.split(text, func(r *row) { // it has been read before
			missing = len(s.Columns) - len(r.cells)
			text = text[:r.cells[min(len(r.cells), len(s.Columns))-1].end]
		})
	}
	dst = append(append(dst, text...), strings.Repeat(s.Rows.Delimiter, max(missing, 0)+1)...)
	return append(strconv.AppendInt(dst, count, 10), '\n')
}

func (s shape) NewWriter(w io.Writer, countColumn string) (_ io.WriteCloser, err error) {
	if s.Header != "" && countColumn != "" {
		s.Header += s.Rows.Delimiter + countColumn
	}
	if s.Header != "" {
		_, err = io.WriteString(w, s.Header+"\n")
	}
	return record.NopCloser{Writer: w}, err
}
