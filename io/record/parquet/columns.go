package parquet

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
)

// A column is a leaf of a schema.
type column struct {
	// name is its path, with dots.
	name  string
	index int
	kind  parquet.Kind
	// width is the size of a value, or 0 if that varies.
	width int
	// defined is the definition level of a value that is not null.
	defined int
	// A repeated column has any number of values in a row. A nested one is not at the top level.
	repeated, nested bool
	// lists holds, for each list that it is in, the definition level at which that list is empty.
	lists []int
	// appendText appends a value that is not null. isJSON is set if that is also its JSON.
	appendText func(dst, value []byte) []byte
	isJSON     bool
	// isText is set if a value's bytes are its text.
	isText bool
	clock  clock
}

func columnsOf(schema *parquet.Schema) ([]column, error) {
	if len(schema.Columns()) > record.MaxColumns {
		return nil, fault.Limit("it has more than the limit of %d columns", record.MaxColumns)
	}
	return appendColumns(nil, schema, nil, nil, 0), nil
}

// appendColumns appends the leaves of a group, which is there from a definition level on.
func appendColumns(columns []column, group parquet.Node, path []string, lists []int, level int) []column {
	for _, field := range group.Fields() {
		path, lists, level := append(slices.Clip(path), field.Name()), lists, level
		if field.Repeated() {
			lists = append(slices.Clip(lists), level)
		}
		if !field.Required() {
			level++
		}
		// The two levels that wrap a list's elements are no part of a name.
		if isWrapper := group.Repeated() && len(group.Fields()) == 1 && len(path) > 2 && path[len(path)-2] == "list"; isWrapper {
			path = path[:len(path)-2]
		}
		if !field.Leaf() {
			columns = appendColumns(columns, field, path, lists, level)
			continue
		}
		c := column{name: strings.Join(path, "."), index: len(columns), kind: field.Type().Kind(), repeated: len(lists) > 0, lists: lists}
		c.width, c.defined, c.clock = widthOf(field.Type()), level, clockOf(field.Type())
		c.nested = len(path) > 1 || c.repeated
		c.appendText, c.isJSON = textOf(field.Type())
		c.isText = c.kind == parquet.ByteArray && !c.isJSON
		columns = append(columns, c)
	}
	return columns
}

func widthOf(t parquet.Type) int {
	switch t.Kind() {
	case parquet.Boolean:
		return 1
	case parquet.Int32, parquet.Float:
		return 4
	case parquet.Int64, parquet.Double:
		return 8
	case parquet.Int96:
		return 12
	case parquet.FixedLenByteArray:
		return t.Length()
	}
	return 0
}
