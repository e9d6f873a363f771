package parquet

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/beamtally/beamtally/io/record"
)

// A whole record is a row's values, one after another. Each is three bytes, for how far its column
// is from the one before and for its two levels, and then a uvarint: 0 for null, or else one more
// than the size of the bytes that follow.

func appendRow(dst []byte, row parquet.Row) []byte {
	column := 0
	for i := range row {
		v := &row[i]
		dst, column = append(dst, byte(v.Column()-column), byte(v.RepetitionLevel()), byte(v.DefinitionLevel())), v.Column()
		switch kind := v.Kind(); {
		case v.IsNull():
			dst = append(dst, 0)
		case kind == parquet.Int64 || kind == parquet.Double:
			dst = binary.LittleEndian.AppendUint64(append(dst, 8+1), v.Uint64())
		case kind == parquet.ByteArray || kind == parquet.FixedLenByteArray:
			dst = append(binary.AppendUvarint(dst, uint64(len(v.ByteArray()))+1), v.ByteArray()...)
		default:
			size := len(dst)
			dst = v.AppendBytes(append(dst, 0))
			dst[size] = byte(len(dst) - size)
		}
	}
	return dst
}

// decodeRow appends values that point into text.
func decodeRow(row parquet.Row, text []byte, columns []column) parquet.Row {
	for column := 0; len(text) > 0; {
		column += int(text[0])
		size, width := binary.Uvarint(text[3:])
		end := 3 + width + max(int(size)-1, 0)
		row = append(row, valueOf(columns[column].kind, text[3+width:end], size == 0).Level(int(text[1]), int(text[2]), column))
		text = text[end:]
	}
	return row
}

func valueOf(kind parquet.Kind, content []byte, isNull bool) parquet.Value {
	switch {
	case isNull:
		return parquet.NullValue()
	case kind == parquet.ByteArray:
		return parquet.ByteArrayValue(content)
	}
	return kind.Value(content)
}

// shape is a [record.Shape].
type shape struct {
	// Empty is a file with the schema and no rows, and Types is that schema as text.
	Empty, Types string
}

func shapeOf(schema *parquet.Schema) (shape, error) {
	var empty strings.Builder
	err := parquet.NewWriter(&empty, schema).Close()
	_, types, _ := strings.Cut(schema.String(), "{") // after the name, which each writer picks
	return shape{empty.String(), types}, err
}

// parsed is a shape made ready for use.
type parsed struct {
	schema  *parquet.Schema
	columns []column
}

// parsedShapes holds one for each shape's Types.
var parsedShapes sync.Map

func (s shape) parse() (*parsed, error) {
	if known, ok := parsedShapes.Load(s.Types); ok {
		return known.(*parsed), nil
	}
	file, err := parquet.OpenFile(strings.NewReader(s.Empty), int64(len(s.Empty)))
	if err != nil {
		return nil, err
	}
	p := &parsed{schema: file.Schema()}
	if p.columns, err = columnsOf(p.schema); err == nil {
		parsedShapes.Store(s.Types, p)
	}
	return p, err
}

func (s shape) Dialect() record.Dialect { return record.Dialect{Format: "parquet", Types: s.Types} }

func (s shape) Cells(text []byte, use func(column string, value []byte, isJSON bool)) error {
	p, err := s.parse()
	if err != nil {
		return err
	}
	decodeRow(nil, text, p.columns).Range(func(at int, values []parquet.Value) bool {
		c := &p.columns[at]
		if value, present := c.appendValues(nil, values); present {
			use(c.name, value, (c.isJSON || c.repeated) && json.Valid(value)) // which NaN is not
		}
		return true
	})
	return nil
}

// AppendRow puts the count and the record's size before it.
func (shape) AppendRow(dst, text []byte, _ string, count int64) []byte {
	return append(binary.AppendUvarint(binary.AppendVarint(dst, count), uint64(len(text))), text...)
}

func (s shape) NewWriter(w io.Writer, countColumn string) (io.WriteCloser, error) {
	p, err := s.parse()
	if err != nil {
		return nil, err
	}
	schema := p.schema
	if countColumn != "" {
		schema = parquet.NewSchema(schema.Name(), extended{schema, parquet.Group{countColumn: parquet.Int(64)}.Fields()[0]})
	}
	file := parquet.NewWriter(w, schema, parquet.Compression(fastSnappy{&parquet.Snappy}))
	return &writer{file: file, columns: p.columns, counts: countColumn != ""}, nil
}

// fastSnappy takes half the time of the library's encoder, for pages that are a little larger.
type fastSnappy struct{ compress.Codec }

func (fastSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

// extended is a group with one more field, last.
type extended struct {
	parquet.Node
	last parquet.Field
}

func (e extended) Fields() []parquet.Field { return append(slices.Clip(e.Node.Fields()), e.last) }

type writer struct {
	file    *parquet.Writer //nolint:staticcheck // the generic one wants a Go type for its rows
	columns []column
	counts  bool
	values  parquet.Row
	rows    []parquet.Row
	// held is about the size of the open row group.
	held int
}

// Write takes whole rows, as AppendRow gives them.
func (w *writer) Write(chunk []byte) (int, error) {
	const rowGroupSize = 16 << 20
	w.values, w.rows = w.values[:0], w.rows[:0]
	for rest := chunk; len(rest) > 0; {
		count, countWidth := binary.Varint(rest)
		size, sizeWidth := binary.Uvarint(rest[countWidth:])
		start, first := countWidth+sizeWidth, len(w.values)
		w.values, rest = decodeRow(w.values, rest[start:][:size], w.columns), rest[start+int(size):]
		if w.counts {
			w.values = append(w.values, parquet.Int64Value(count).Level(0, 0, len(w.columns)))
		}
		w.rows = append(w.rows, w.values[first:])
	}
	_, err := w.file.WriteRows(w.rows)
	w.held += len(chunk)
	if err == nil && w.held >= rowGroupSize {
		w.held, err = 0, w.file.Flush()
	}
	return len(chunk), err
}

func (w *writer) Close() error { return w.file.Close() }
