package result

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/internal/text/escape"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// A converted shape writes the records of a table in a [Format], column for column.
type converted struct {
	record.Shape
	format  Format
	columns []string
	index   map[string]int
	// shared holds the names that several columns have.
	shared     map[string]bool
	converters sync.Pool
	// failure is the first record that could not be converted.
	failure atomic.Pointer[error]
}

// Convert returns the shape that writes a table's records in a format. Closing its writer fails if a
// record had a column that the table does not name.
func Convert(table record.Table, format Format) record.Shape {
	c := &converted{Shape: table.Shape, format: format, columns: table.Columns, index: map[string]int{}, shared: map[string]bool{}}
	for i, name := range slices.Backward(table.Columns) {
		if _, taken := c.index[name]; taken {
			c.shared[name] = true
		}
		c.index[name] = i
	}
	c.converters.New = func() any {
		return &converter{converted: c, read: c.newReader(), delimiter: cmp.Or(c.Dialect().Delimiter, ",")[0]}
	}
	return c
}

func (c *converted) newReader() record.CellReader {
	if nester, ok := c.Shape.(record.Nester); ok && c.format == JSON {
		return nester.NewMemberReader()
	}
	return c.NewCellReader()
}

func (c *converted) Dialect() record.Dialect {
	switch c.format {
	case JSON:
		return record.Dialect{Format: "jsonl"}
	case TSV:
		return record.Dialect{Format: "csv", Delimiter: "\t", Quoting: "paired", Header: len(c.columns) > 0, Guarded: true}
	default:
		return record.Dialect{Format: "csv", Delimiter: ",", Quoting: "csv", Header: len(c.columns) > 0, Guarded: true}
	}
}

func (c *converted) fail(err error) { c.failure.CompareAndSwap(nil, &err) }

func (c *converted) AppendRow(dst, text []byte, countColumn string, count int64) []byte {
	r := c.converters.Get().(*converter)
	defer c.converters.Put(r)
	cells, err := r.read(text)
	if err != nil {
		c.fail(err)
	}
	if countColumn != "" {
		r.count = strconv.AppendInt(r.count[:0], count, 10)
	}
	if c.format == JSON {
		return r.appendObject(dst, cells, countColumn)
	}
	start := len(dst)
	dst = r.appendCells(dst, cells)
	if countColumn != "" {
		dst = append(append(dst, r.count...), r.delimiter)
	}
	if len(dst) <= start+1 { // readers skip an empty line
		return append(dst[:start], "\"\"\n"...)
	}
	return append(bytes.TrimSuffix(dst, []byte{r.delimiter}), '\n')
}

// A converter holds the buffers of one goroutine.
type converter struct {
	*converted
	read      record.CellReader
	delimiter byte
	count     []byte
	// places has the cell of each column, or nil.
	places []*record.Cell
	// members describes the last record's cells. inOrder is set if those are all columns, in their order.
	members []member
	inOrder bool
}

type member struct {
	name string
	// lead is the name as JSON, with its colon.
	lead []byte
}

// learn sets the members to those of a record. Mostly they are those of the one before.
func (r *converter) learn(cells []record.Cell) {
	same := 0
	for same < min(len(cells), len(r.members)) && cells[same].Column == r.members[same].name {
		same++
	}
	if same == len(cells) && same == len(r.members) {
		return
	}
	r.members = slices.Grow(r.members[:same], len(cells)-same)[:len(cells)]
	for i := same; i < len(cells); i++ {
		m := &r.members[i]
		m.name = cells[i].Column
		if r.format == JSON {
			m.lead = append(escape.AppendJSON(slices.Grow(m.lead[:0], blocks.Slack), []byte(r.keyOf(i))), ':')
		}
	}
	r.inOrder = slices.EqualFunc(r.members, r.columns, func(m member, column string) bool { return m.name == column })
}

// keyOf returns a member's name in JSON, where a reader would drop all but one of those that share a name.
func (r *converter) keyOf(at int) string {
	name := r.members[at].name
	if !r.shared[name] || !slices.ContainsFunc(r.members[:at], func(m member) bool { return m.name == name }) {
		return name
	}
	for key := fmt.Sprint(name, "_", at+1); ; key += "_" {
		if _, taken := r.index[key]; !taken {
			return key
		}
	}
}

// appendCells puts the delimiter after each.
func (r *converter) appendCells(dst []byte, cells []record.Cell) []byte {
	if r.learn(cells); r.inOrder {
		for i := range cells {
			dst = append(escape.AppendCSV(dst, cells[i].Value), r.delimiter)
		}
		return dst
	}
	r.places = append(r.places[:0], make([]*record.Cell, len(r.columns))...)
	at := -1
	for i := range cells {
		if at = r.place(cells[i].Column, at+1); at < 0 {
			r.fail(fault.Input("a record has the field %q, which the first records lack, so it has no column\nWrite JSON instead", cells[i].Column))
			continue
		}
		r.places = append(r.places, make([]*record.Cell, max(at+1-len(r.places), 0))...)
		r.places[at] = &cells[i]
	}
	for _, cell := range r.places {
		if cell != nil {
			dst = escape.AppendCSV(dst, cell.Value)
		}
		dst = append(dst, r.delimiter)
	}
	return dst
}

// place returns the index of a column, or -1. It tries the likely one first, also since two may share a name.
func (c *converted) place(column string, likely int) int {
	if len(c.columns) == 0 {
		return record.Number(column) - 1
	}
	if likely < len(c.columns) && c.columns[likely] == column {
		return likely
	}
	if at, known := c.index[column]; known {
		return at
	}
	return -1
}

func (r *converter) appendObject(dst []byte, cells []record.Cell, countColumn string) []byte {
	if countColumn != "" {
		cells = append(cells, record.Cell{Column: countColumn, Value: r.count, IsJSON: true})
	}
	r.learn(cells)
	dst = append(dst, '{')
	for i := range cells {
		cell := &cells[i]
		dst = scan.AppendBytes(dst, r.members[i].lead)
		if cell.IsJSON {
			dst = append(append(dst, cell.Value...), ',')
		} else {
			dst = append(escape.AppendJSON(dst, cell.Value), ',')
		}
	}
	return append(bytes.TrimSuffix(dst, []byte{','}), "}\n"...)
}

func (c *converted) NewWriter(w io.Writer, countColumn string) (_ io.WriteCloser, err error) {
	if dialect := c.Dialect(); dialect.Header {
		var names [][]byte
		for _, name := range c.columns {
			names = append(names, escape.AppendCSV(nil, []byte(name)))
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
	takesName := func(column string) bool {
		outermost, _, _ := strings.Cut(column, ".")
		return strings.EqualFold(outermost, name)
	}
	for n := 2; slices.ContainsFunc(columns, takesName); n++ {
		name = fmt.Sprint(countColumn, "_", n)
	}
	return name
}
