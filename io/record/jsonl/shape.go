package jsonl

import (
	"bytes"
	"fmt"
	"io"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
)

// shape is a [record.Shape]. It writes one value for each line.
type shape struct{}

func (shape) Dialect() record.Dialect { return record.Dialect{Format: "jsonl"} }

func (shape) NewCellReader() record.CellReader {
	var cells []record.Cell
	var decoded []byte
	// The names of one record are mostly those of the next.
	type name struct{ written, meant string }
	var names []name
	return func(text []byte) ([]record.Cell, error) {
		cells, decoded = cells[:0], decoded[:0]
		member := 0
		isObject := EachMember(text, func(written, value []byte) bool {
			if member == len(names) || names[member].written != string(written) {
				names = append(names[:member], name{string(written), string(AppendDecoded(nil, written))})
			}
			column, isString := names[member].meant, value[0] == '"'
			if member++; isString {
				value = value[1 : len(value)-1]
			} else if string(value) == "null" {
				return true
			}
			if start := len(decoded); isString && bytes.IndexByte(value, '\\') >= 0 {
				decoded = AppendDecoded(decoded, value)
				value = decoded[start:]
			}
			cells = record.AppendCell(cells, column, value, !isString)
			return true
		})
		if !isObject {
			return nil, fault.Input("the record %.100q is not an object, so it has no columns", text)
		}
		return cells, nil
	}
}

func (shape) AppendRow(dst, text []byte, countColumn string, count int64) []byte {
	switch {
	case countColumn == "":
		return append(append(dst, text...), '\n')
	case text[0] != '{':
		dst = append(append(append(dst, `{"value":`...), text...), ',')
	case skipSpace(text, 1) == len(text)-1:
		dst = append(dst, '{')
	default:
		dst = append(append(dst, text[:len(text)-1]...), ',')
	}
	// The name was chosen by the first records alone.
	name := countColumn
	for n := 2; hasMember(text, name); n++ {
		name = fmt.Sprint(countColumn, "_", n)
	}
	return fmt.Appendf(dst, "%q:%d}\n", name, count)
}

func hasMember(object []byte, name string) (found bool) {
	if bytes.Contains(object, []byte(name)) {
		EachMember(object, func(member, _ []byte) bool {
			found = string(member) == name
			return !found
		})
	}
	return found
}

// appendOneLine drops the line ends of a value, which no string holds, and their indentation.
func appendOneLine(dst, text []byte) []byte {
	for {
		line, rest, more := bytes.Cut(text, []byte{'\n'})
		if !more {
			return append(dst, line...)
		}
		dst, text = append(dst, bytes.TrimSuffix(line, []byte{'\r'})...), rest[skipSpace(rest, 0):]
	}
}

func (shape) NewWriter(w io.Writer, _ string) (io.WriteCloser, error) {
	return record.NopCloser{Writer: w}, nil
}
