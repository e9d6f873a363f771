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

func (shape) Cells(text []byte, use func(column string, value []byte, isJSON bool)) error {
	isObject := EachMember(text, func(name, value []byte) bool {
		column := string(AppendDecoded(nil, name))
		if value[0] == '"' {
			use(column, AppendDecoded(nil, value[1:len(value)-1]), false)
		} else if string(value) != "null" {
			use(column, value, true)
		}
		return true
	})
	if !isObject {
		return fault.Input("the record %.100q is not an object, so it has no columns", text)
	}
	return nil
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
	return fmt.Appendf(dst, "%q:%d}\n", countColumn, count)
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
