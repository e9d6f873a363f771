package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/beamtally/beamtally/internal/text/escape"
	"github.com/beamtally/beamtally/io/record"
)

// A form is what a group is in JSON.
type form uint8

const (
	asObject form = iota
	// asChild is for the groups that only wrap a list or its element.
	asChild
	// asPair is for the entries of a map.
	asPair
)

// A node is a field of a schema, with the levels that Parquet has put in place of its structure.
type node struct {
	name     string
	form     form
	children []node
	// Its leaves are the columns from first on, and before end.
	first, end int
	// defined is the definition level from which it is there. depth is its repetition level, or 0 if it does not repeat.
	defined, depth int
}

// nodesOf returns the fields of a group, whose first leaf and levels are given.
func nodesOf(group parquet.Node, first, defined, depth int) (nodes []node) {
	for _, field := range group.Fields() {
		n, depth := node{name: field.Name(), form: asObject, first: first, end: first + 1, defined: defined}, depth
		if !field.Required() {
			n.defined++
		}
		if field.Repeated() {
			depth++
			n.depth = depth
		}
		if !field.Leaf() {
			n.children, n.end = nodesOf(field, first, n.defined, depth), first
			for _, child := range n.children {
				n.end = child.end
			}
			n.unwrap(field.Type().LogicalType())
		}
		nodes, first = append(nodes, n), n.end
	}
	return nodes
}

func (n *node) unwrap(logical *format.LogicalType) {
	if logical == nil || len(n.children) != 1 || n.children[0].depth == 0 {
		return
	}
	n.form = asChild
	_, isMap := logical.Value.(*format.MapType)
	switch repeated := &n.children[0]; {
	case isMap && len(repeated.children) == 2:
		repeated.form = asPair
	// With these names, old writers meant the group itself for the element.
	case len(repeated.children) == 1 && repeated.name != "array" && repeated.name != n.name+"_tuple":
		repeated.form = asChild
	}
}

// An assembler puts the values of a row together again.
type assembler struct {
	columns []column
	// next has a reader at each column's next value. One that is past its values has left the column.
	next []rowReader
	text []byte
}

// NewMemberReader gives structs, lists and maps as JSON.
func (s shape) NewMemberReader() record.CellReader {
	p, err := s.parse()
	if err != nil || !slices.ContainsFunc(p.columns, func(c column) bool { return c.nested }) {
		return s.NewCellReader()
	}
	a, fields := &assembler{columns: p.columns}, nodesOf(p.schema, 0, 0, 0)
	var cells []record.Cell
	return func(row []byte) ([]record.Cell, error) {
		a.next, a.text, cells = a.next[:0], a.text[:0], cells[:0]
		for r := (rowReader{rest: row}); r.next(); {
			if r.column == len(a.next) {
				a.next = append(a.next, r)
			}
		}
		for i := range fields {
			start := len(a.text)
			if a.appendField(&fields[i]); string(a.text[start:]) != "null" {
				cells = record.AppendCell(cells, fields[i].name, a.text[start:], true)
			}
		}
		return cells, nil
	}
}

func (a *assembler) appendField(n *node) {
	isThere := n.first < n.end && int(a.next[n.first].definition) >= n.defined
	if !isThere {
		for column := n.first; column < n.end; column++ {
			a.advance(column)
		}
	}
	switch {
	case n.depth > 0:
		a.appendRepeated(n, isThere)
	case isThere:
		a.appendValue(n)
	default:
		a.text = append(a.text, "null"...)
	}
}

func (a *assembler) appendRepeated(n *node, more bool) {
	brackets := "[]"
	if n.form == asPair {
		brackets = "{}"
	}
	a.text = append(a.text, brackets[0])
	for more {
		a.appendValue(n)
		next := &a.next[n.first]
		if more = next.column == n.first && int(next.repetition) == n.depth; more {
			a.text = append(a.text, ',')
		}
	}
	a.text = append(a.text, brackets[1])
}

func (a *assembler) appendValue(n *node) {
	switch {
	case n.children == nil:
		a.text = a.columns[n.first].appendJSON(a.text, a.next[n.first].value)
		a.advance(n.first)
	case n.form == asChild:
		a.appendField(&n.children[0])
	case n.form == asPair:
		start := len(a.text)
		if a.appendField(&n.children[0]); a.text[start] != '"' {
			a.text = quoteFrom(a.text, start)
		}
		a.text = append(a.text, ':')
		a.appendField(&n.children[1])
	default:
		for i := range n.children {
			a.text = append(escape.AppendJSON(append(a.text, "{,"[min(i, 1)]), []byte(n.children[i].name)), ':')
			a.appendField(&n.children[i])
		}
		a.text = append(a.text, '}')
	}
}

func (a *assembler) advance(column int) {
	if !a.next[column].next() {
		a.next[column].column = len(a.columns)
	}
}

// appendJSON appends a value that is not null.
func (c *column) appendJSON(dst, value []byte) []byte {
	if c.isText {
		return escape.AppendJSON(dst, value)
	}
	start := len(dst)
	if dst = c.appendText(dst, value); c.isJSON && isFinite(dst) {
		return dst
	}
	return quoteFrom(dst, start)
}

// isFinite is false for a text that ends in NaN or Inf, which JSON does not have.
func isFinite(text []byte) bool { return text[len(text)-1] != 'N' && text[len(text)-1] != 'f' }

// quoteFrom makes a string of the end of a text.
func quoteFrom(text []byte, start int) []byte {
	return append(text[:start], escape.AppendJSON(text, text[start:])[len(text):]...)
}
