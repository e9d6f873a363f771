package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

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
	// Notes is where Arrow and others keep what the schema cannot say, such as a time zone.
	Notes []format.KeyValue
}

func shapeOf(file *parquet.File) (shape, error) {
	var empty strings.Builder
	schema := file.Schema()
	err := parquet.NewWriter(&empty, schema).Close()
	_, types, _ := strings.Cut(schema.String(), "{") // after the name, which each writer picks
	return shape{empty.String(), types, file.Metadata().KeyValueMetadata}, err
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

func (s shape) NewCellReader() record.CellReader {
	p, err := s.parse()
	var row parquet.Row
	var cells []record.Cell
	var texts []byte
	return func(text []byte) ([]record.Cell, error) {
		if err != nil {
			return nil, err
		}
		row, cells, texts = decodeRow(row[:0], text, p.columns), cells[:0], texts[:0]
		row.Range(func(at int, values []parquet.Value) bool {
			c, start := &p.columns[at], len(texts)
			var present bool
			if texts, present = c.appendValues(texts, values); present {
				cells = append(cells, record.Cell{Column: c.name, Value: texts[start:], IsJSON: c.holdsJSON(texts[start:])})
			}
			return true
		})
		return cells, nil
	}
}

// holdsJSON is false for NaN and the infinities.
func (c *column) holdsJSON(text []byte) bool {
	if c.repeated {
		return json.Valid(text)
	}
	return c.isJSON && !bytes.HasSuffix(text, []byte("NaN")) && !bytes.HasSuffix(text, []byte("Inf"))
}
