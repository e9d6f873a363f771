package parquet

import "encoding/binary"

// A whole record is a row's values, one after another. Each is three bytes, for how far its column
// is from the one before and for its two levels, and then a uvarint: 0 for null, or else one more
// than the size of the bytes that follow.

func appendRow(dst []byte, reader *groupReader, row int) []byte {
	step := byte(0)
	for i := range reader.columns {
		c := &reader.columns[i]
		for at, end := c.start(row), c.start(row+1); at < end; at++ {
			repetition, definition := c.page.levels(at)
			switch value := c.page.value(at); {
			case value == nil:
				dst = append(dst, step, repetition, definition, 0)
			case len(value) == 8: // as most numbers are, which need no call to be copied
				dst = binary.LittleEndian.AppendUint64(append(dst, step, repetition, definition, 8+1), binary.LittleEndian.Uint64(value))
			default:
				dst = append(binary.AppendUvarint(append(dst, step, repetition, definition), uint64(len(value))+1), value...)
			}
			step = 0
		}
		step = 1
	}
	return dst
}

// A rowReader goes through the values of a whole record.
type rowReader struct {
	rest []byte
	// These describe the current value. It points into the record, and is nil for a null.
	column                 int
	repetition, definition byte
	value                  []byte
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
	r.column, r.repetition, r.definition = r.column+int(text[0]), text[1], text[2]
	value, rest := []byte(nil), text[3+width:]
	if size > 0 {
		value, rest = rest[:size-1], rest[size-1:]
	}
	r.value, r.rest = value, rest
	return true
}

// staysInColumn reports whether the next value is of the same column.
func (r *rowReader) staysInColumn() bool { return len(r.rest) > 0 && r.rest[0] == 0 }
