package record

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/storage"
)

// Limits of every format.
const (
	// MaxColumns is the most that a table may have, and MaxDepth how deeply values may nest.
	MaxColumns = 100_000
	MaxDepth   = 1000
)

// A Table says what the records of some files are like. The zero value is that of no records.
type Table struct {
	// File is the first file, and Position its position.
	File     storage.Path
	Position uint64
	// Shape is nil for lines.
	Shape Shape
	// Columns holds the names that the header, the schema or the first records give.
	Columns []string
	// Picked is the column that the query's Pick has chosen.
	Picked string
	// Doubtful is a first row that was taken for data, though nothing shows that it is no header.
	Doubtful string
	// Found tells whether any record has had a field.
	Found map[string]bool
	// Unlike is a file whose shape or columns differ from the first one's, if any.
	Unlike storage.Path
	// Reordered is such a file that, like the first, has columns with names.
	Reordered storage.Path
	// Converted is a file that differs from the first in that only one of them is Guarded. Their
	// records may have the same values, and yet other bytes.
	Converted storage.Path
	// OtherPick is a column other than Picked that was chosen in some file.
	OtherPick string
}

// A Shape knows the records of one table as text. It travels to workers, so its type must be
// registered with encoding/gob.
type Shape interface {
	// Dialect describes it for a result. Equal shapes have equal dialects.
	Dialect() Dialect
	// NewCellReader returns one for a single goroutine.
	NewCellReader() CellReader
	// AppendRow appends a record for the writer, with its count as a last column if that has a name.
	AppendRow(dst, record []byte, countColumn string, count int64) []byte
	// NewWriter returns what makes a file of whole rows. Closing it leaves w open.
	NewWriter(w io.Writer, countColumn string) (io.WriteCloser, error)
}

// A Nester is a [Shape] whose columns may be the leaves of structs, lists and maps.
type Nester interface {
	// NewMemberReader is NewCellReader with one cell for each of those, as JSON.
	NewMemberReader() CellReader
}

// A CellReader returns the top-level values of a record that are not null. They are valid until its next call.
type CellReader func(record []byte) ([]Cell, error)

// A Cell is a value and the name of its column.
type Cell struct {
	Column string
	// Value is JSON if IsJSON is set, and otherwise text.
	Value  []byte
	IsJSON bool
}

// A Dialect is all that it takes to read a file again.
type Dialect struct {
	// Format is "csv", "jsonl" or "parquet".
	Format    string `json:"format"`
	Delimiter string `json:"delimiter,omitempty"`
	Quoting   string `json:"quoting,omitempty"`
	Header    bool   `json:"header,omitempty"`
	// Guarded is set if a cell that a spreadsheet would run as a formula has an apostrophe before it.
	Guarded bool `json:"guarded,omitempty"`
	// Types tells apart schemas with the same names. It is not stored.
	Types string `json:"-"`
}

// Add makes t describe the records of other too.
func (t *Table) Add(other Table) {
	if other.File == "" {
		return
	}
	if t.File == "" {
		*t = other
		return
	}
	first, second := *t, other
	if second.Position < first.Position {
		first, second = second, first
	}
	if !first.isLike(second) {
		first.Unlike = cmp.Or(first.Unlike, second.File)
	} else if second.Shape != nil && second.Shape.Dialect().Guarded != first.Shape.Dialect().Guarded {
		first.Converted = cmp.Or(first.Converted, second.File)
		if second.Shape.Dialect().Guarded {
			first.Shape = second.Shape
		}
	}
	if len(first.Columns) > 0 && len(second.Columns) > 0 && !first.IsOpen() && !sameNames(first.Columns, second.Columns) {
		first.Reordered = cmp.Or(first.Reordered, second.File)
	}
	first.Picked, first.Doubtful = cmp.Or(first.Picked, second.Picked), cmp.Or(first.Doubtful, second.Doubtful)
	if second.Picked != "" && !strings.EqualFold(first.Picked, second.Picked) {
		first.OtherPick = second.Picked
	}
	first.Unlike, first.Reordered = cmp.Or(first.Unlike, second.Unlike), cmp.Or(first.Reordered, second.Reordered)
	first.OtherPick, first.Converted = cmp.Or(first.OtherPick, second.OtherPick), cmp.Or(first.Converted, second.Converted)
	if len(second.Found) > 0 {
		found := maps.Clone(second.Found) // a map may be shared with other copies of a table
		for field, isFound := range first.Found {
			found[field] = found[field] || isFound
		}
		first.Found = found
	}
	if first.IsOpen() && second.IsOpen() {
		first.Columns = Union(first.Columns, second.Columns)
	}
	*t = first
}

// IsOpen reports whether each record names its own columns.
func (t Table) IsOpen() bool { return t.Shape != nil && t.Shape.Dialect().Format == "jsonl" }

func (t Table) isLike(other Table) bool {
	if t.Shape == nil || other.Shape == nil {
		return t.Shape == nil && other.Shape == nil
	}
	own, others := t.Shape.Dialect(), other.Shape.Dialect()
	others.Guarded = own.Guarded // a result goes with more files like its input
	return own == others && (t.IsOpen() || sameNames(t.Columns, other.Columns))
}

func sameName(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

func sameNames(a, b []string) bool { return slices.EqualFunc(a, b, sameName) }

// Union returns names, and then those of more that are new, up to a number that can be shown.
func Union(names, more []string) []string {
	const enough = 1000
	for _, name := range more {
		if len(names) < enough && !slices.Contains(names, name) {
			names = append(slices.Clip(names), name)
		}
	}
	return names
}

// SetFound tells whether some record has a field.
func (t *Table) SetFound(field string, isFound bool) {
	if t.Found == nil {
		t.Found = map[string]bool{}
	}
	t.Found[field] = isFound
}

// CheckFound refuses a field that no record has had.
func (t Table) CheckFound() error {
	for _, field := range slices.Sorted(maps.Keys(t.Found)) {
		if !t.Found[field] {
			return storage.Name(t.File, NoSuchField(field, t.Columns))
		}
	}
	return nil
}

// NoSuchField returns the error for a field that is not among the columns.
func NoSuchField(field string, columns []string) error {
	const shown = 50
	list := fmt.Sprintf("%.60q", columns[:min(len(columns), shown)])
	if len(columns) > shown {
		list += fmt.Sprintf(" and %d more", len(columns)-shown)
	}
	return fault.Input("no record has the field %q; the fields are %s", field, list)
}

// FindColumn returns the index of a field among columns. A name matches in any letter case and
// without outer blanks, unless it matches exactly. It returns -1 if there is no such name. A number beyond the
// last column may be a name, such as 2024.
func FindColumn(columns []string, field string) (int, error) {
	if number := Number(field); number > 0 && (number <= len(columns) || !slices.Contains(columns, field)) {
		return number - 1, nil
	}
	exactly := func(column string) bool { return column == field }
	loosely := func(column string) bool {
		return sameName(column, field)
	}
	for _, matches := range []func(string) bool{exactly, loosely} {
		at := slices.IndexFunc(columns, matches)
		if at >= 0 && slices.ContainsFunc(columns[at+1:], matches) {
			return 0, fault.Input("several columns are called %q; give the field by its number", field)
		}
		if at >= 0 {
			return at, nil
		}
	}
	return -1, nil
}

// NopCloser is the writer of a format whose rows are its file.
type NopCloser struct{ io.Writer }

// Close does nothing.
func (NopCloser) Close() error { return nil }

// AppendCell is faster than append, which would build the cell elsewhere and then copy it.
func AppendCell(cells []Cell, column string, value []byte, isJSON bool) []Cell {
	cells = append(cells, Cell{})
	cell := &cells[len(cells)-1]
	cell.Column, cell.Value, cell.IsJSON = column, value, isJSON
	return cells
}
