package result

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
)

// A converted shape writes the records of a table in a [Format], column for column.
type converted struct {
	record.Shape
	format  Format
	columns []string
	index   map[string]int
	// failure is the first record that could not be converted.
	failure atomic.Pointer[error]
}

// Convert returns the shape that writes a table's records in a format. Closing its writer fails if a
// record had a column that the table does not name.
func Convert(table record.Table, format Format) record.Shape {
	c := &converted{Shape: table.Shape, format: format, columns: table.Columns, index: map[string]int{}}
	for i, name := range slices.Backward(table.Columns) {
		c.index[name] = i
	}
	return c
}

func (c *converted) Dialect() record.Dialect {
	switch c.format {
	case JSON:
		return record.Dialect{Format: "jsonl"}
	case TSV:
		return record.Dialect{Format: "csv", Delimiter: "\t", Quoting: "paired", Header: len(c.columns) > 0}
	default:
		return record.Dialect{Format: "csv", Delimiter: ",", Quoting: "csv", Header: len(c.columns) > 0}
	}
}

func (c *converted) fail(err error) {
	if err != nil {
		c.failure.CompareAndSwap(nil, &err)
	}
}

func (c *converted) AppendRow(dst, text []byte, countColumn string, count int64) []byte {
	if c.format == JSON {
		return c.appendObject(dst, text, countColumn, count)
	}
	cells, last := make([][]byte, len(c.columns)), -1
	c.fail(c.Cells(text, func(column string, value []byte, _ bool) {
		at, known := c.index[column]
		switch {
		case len(c.columns) == 0:
			at = record.Number(column) - 1
		case last+1 < len(c.columns) && c.columns[last+1] == column: // two may share a name
			at = last + 1
		case !known:
			at = -1
		}
		if at < 0 {
			c.fail(fault.Input("a record has the field %q, which the first records lack, so it has no column\nWrite JSON instead", column))
			return
		}
		cells = append(cells, make([][]byte, max(at+1-len(cells), 0))...)
		cells[at], last = appendCSV(nil, value), at
	}))
	if countColumn != "" {
		cells = append(cells, strconv.AppendInt(nil, count, 10))
	}
	return append(append(dst, bytes.Join(cells, []byte(c.Dialect().Delimiter))...), '\n')
}

func (c *converted) appendObject(dst, text []byte, countColumn string, count int64) []byte {
	dst = append(dst, '{')
	add := func(column string, value []byte, isJSON bool) {
		dst = append(appendJSON(dst, []byte(column)), ':')
		if isJSON {
			dst = append(append(dst, value...), ',')
		} else {
			dst = append(appendJSON(dst, value), ',')
		}
	}
	c.fail(c.Cells(text, add))
	if countColumn != "" {
		add(countColumn, strconv.AppendInt(nil, count, 10), true)
	}
	return append(bytes.TrimSuffix(dst, []byte{','}), "}\n"...)
}

func (c *converted) NewWriter(w io.Writer, countColumn string) (_ io.WriteCloser, err error) {
	if dialect := c.Dialect(); dialect.Header {
		var names [][]byte
		for _, name := range c.columns {
			names = append(names, appendCSV(nil, []byte(name)))
		}
		if countColumn != "" {
			names = append(names, []byte(countColumn))
		}
		_, err = w.Write(append(bytes.Join(names, []byte(dialect.Delimiter)), '\n'))
	}
	return checkedWriter{w, c}, err
}

type checkedWriter struct {
	w     io.Writer
	shape *converted
}

func (w checkedWriter) Write(p []byte) (int, error) {
	if err := w.Close(); err != nil {
		return 0, err
	}
	return w.w.Write(p)
}

func (w checkedWriter) Close() error {
	if failure := w.shape.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// CountColumn returns a name for the count that none of columns has.
func CountColumn(columns []string) string {
	name := countColumn
	for n := 2; slices.ContainsFunc(columns, func(column string) bool { return strings.EqualFold(column, name) }); n++ {
		name = fmt.Sprint(countColumn, "_", n)
	}
	return name
}
