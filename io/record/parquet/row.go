package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go"
)

// A whole record is a row's values, one after another. Each is three bytes, for how far its column
// is from the one before and for its two levels, and then a uvarint: 0 for null, or else one more
// than the size of the bytes that follow.

func appendRow(dst []byte, reader *groupReader, row int) []byte {
	step := 0
	for i := range reader.columns {
		values := reader.columns[i].between(row, row+1)
		for n := range values {
			dst, step = appendValue(dst, &values[n], step), 0
		}
		step = 1
	}
	return dst
}

func appendValue(dst []byte, v *parquet.Value, step int) []byte {
	dst = append(dst, byte(step), byte(v.RepetitionLevel()), byte(v.DefinitionLevel()))
	switch kind := v.Kind(); {
	case v.IsNull():
		return append(dst, 0)
	case kind == parquet.Int64 || kind == parquet.Double:
		return binary.LittleEndian.AppendUint64(append(dst, 8+1), v.Uint64())
	case kind == parquet.Int32 || kind == parquet.Float:
		return binary.LittleEndian.AppendUint32(append(dst, 4+1), v.Uint32())
	case kind == parquet.ByteArray || kind == parquet.FixedLenByteArray:
		return append(binary.AppendUvarint(dst, uint64(len(v.ByteArray()))+1), v.ByteArray()...)
	}
	size := len(dst)
	dst = v.AppendBytes(append(dst, 0))
	dst[size] = byte(len(dst) - size)
	return dst
}

// A rowReader goes through the values of a whole record.
type rowReader struct {
	rest []byte
	// These describe the current value. Its content points into the record, and is nil for a null.
	column, repetition, definition int
	content                        []byte
}

func (r *rowReader) next() bool {
	text := r.rest
	if len(text) == 0 {
		return false
	}
	size, width := uint64(text[3]), 1
	if size >= 0x80 {
		size, width = binary.Uvarint(text[3:])
	}
	r.column, r.repetition, r.definition = r.column+int(text[0]), int(text[1]), int(text[2])
	r.content, r.rest = nil, text[3+width:]
	if size > 0 {
		r.content, r.rest = r.rest[:size-1], r.rest[size-1:]
	}
	return true
}

// staysInColumn reports whether the next value is of the same column.
func (r *rowReader) staysInColumn() bool { return len(r.rest) > 0 && r.rest[0] == 0 }

// value returns the current value, without its levels.
func (r *rowReader) value(kind parquet.Kind) parquet.Value {
	switch {
	case r.content == nil:
		return parquet.NullValue()
	case kind == parquet.ByteArray:
		return parquet.ByteArrayValue(r.content)
	case kind == parquet.Int64:
		return parquet.Int64Value(int64(binary.LittleEndian.Uint64(r.content)))
	}
	return kind.Value(r.content)
}

func (r *rowReader) appendTo(values []parquet.Value, kind parquet.Kind) []parquet.Value {
	return append(values, r.value(kind).Level(r.repetition, r.definition, r.column))
}
