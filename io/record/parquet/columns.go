package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
)

// A column is a leaf of a schema.
type column struct {
	// name is its path, with dots.
	name string
	kind parquet.Kind
	// A repeated column has any number of values in a row. A nested one is not at the top level.
	repeated, nested bool
	// lists holds, for each list that it is in, the definition level at which that list is empty.
	lists []int
	// appendText appends a value that is not null. isJSON is set if that is also its JSON.
	appendText func(dst []byte, value parquet.Value) []byte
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
		c := column{name: strings.Join(path, "."), kind: field.Type().Kind(), repeated: len(lists) > 0, lists: lists}
		c.clock = clockOf(field.Type())
		c.nested = len(path) > 1 || c.repeated
		c.appendText, c.isJSON = textOf(field.Type())
		c.isText = c.kind == parquet.ByteArray && !c.isJSON
		columns = append(columns, c)
	}
	return columns
}

func textOf(t parquet.Type) (appendText func([]byte, parquet.Value) []byte, isJSON bool) {
	if converted := t.ConvertedType(); converted != nil && *converted == deprecated.Interval {
		return appendInterval, false
	}
	var logical format.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical := logical.(type) {
	case *format.DateType:
		return func(dst []byte, v parquet.Value) []byte { return appendDate(dst, int64(v.Int32())) }, false
	case *format.TimestampType:
		unit := unitOf(logical.Unit)
		return func(dst []byte, v parquet.Value) []byte {
			return appendTimestamp(dst, v.Int64(), unit, logical.IsAdjustedToUTC)
		}, false
	case *format.TimeType:
		unit := unitOf(logical.Unit)
		return func(dst []byte, v parquet.Value) []byte { return appendClock(dst, time.Duration(v.Int64())*unit) }, false
	case *format.DecimalType:
		return func(dst []byte, v parquet.Value) []byte { return appendDecimal(dst, v, int(logical.Scale)) }, true
	case *format.Float16Type:
		return appendHalf, true
	case *format.UUIDType:
		return func(dst []byte, v parquet.Value) []byte { return append(dst, uuid.UUID(v.ByteArray()).String()...) }, false
	case *format.IntType:
		if !logical.IsSigned {
			mask := uint64(math.MaxUint64) >> (64 - logical.BitWidth)
			return func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, v.Uint64()&mask, 10) }, true
		}
	}
	return appendPlain, t.Kind() == parquet.Boolean || t.Kind() == parquet.Int32 || t.Kind() == parquet.Int64 || t.Kind() == parquet.Float || t.Kind() == parquet.Double
}

func appendPlain(dst []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(dst, int64(v.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(dst, v.Int64(), 10)
	case parquet.Float:
		return strconv.AppendFloat(dst, float64(v.Float()), 'f', -1, 32)
	case parquet.Double:
		return strconv.AppendFloat(dst, v.Double(), 'f', -1, 64)
	case parquet.Int96:
		days, sinceMidnight := splitInt96(v.Int96())
		return append(appendClock(append(appendDate(dst, days), 'T'), sinceMidnight), 'Z')
	default:
		return append(dst, v.ByteArray()...)
	}
}

func appendDecimal(dst []byte, v parquet.Value, scale int) []byte {
	var unscaled []byte
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		unscaled = appendPlain(make([]byte, 0, len("-9223372036854775808")), v)
	} else { // in two's complement
		raw := v.ByteArray()
		n := new(big.Int).SetBytes(raw)
		if len(raw) > 0 && raw[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		unscaled = n.Append(nil, 10)
	}
	digits, negative := bytes.CutPrefix(unscaled, []byte("-"))
	if negative {
		dst = append(dst, '-')
	}
	if scale <= 0 {
		return append(dst, digits...)
	}
	for range scale + 1 - len(digits) {
		dst = append(dst, '0')
	}
	dst = append(dst, digits...)
	return slices.Insert(dst, len(dst)-scale, '.')
}

// appendList appends the text of a repeated column's values in one row, and reports whether there is a list.
// They are as in JSON, with their nulls and their lists within lists.
func (c *column) appendList(dst []byte, values []parquet.Value) (_ []byte, present bool) {
	if values[0].DefinitionLevel() < c.lists[0] {
		return dst, false
	}
	open := 0
	for i, v := range values {
		if i > 0 {
			for ; open > v.RepetitionLevel(); open-- {
				dst = append(dst, ']')
			}
			dst = append(dst, ',')
		}
		for ; open < len(c.lists) && v.DefinitionLevel() >= c.lists[open]; open++ {
			dst = append(dst, '[')
		}
		switch {
		case open > 0 && v.DefinitionLevel() == c.lists[open-1]: // that list is empty
		case v.IsNull():
			dst = append(dst, "null"...)
		case c.isJSON:
			dst = c.appendText(dst, v)
		default:
			quoted, _ := json.Marshal(string(c.appendText(nil, v))) // a string has no errors
			dst = append(dst, quoted...)
		}
	}
	return append(dst, strings.Repeat("]", open)...), true
}

// appendHalf widens a float of 16 bits.
func appendHalf(dst []byte, v parquet.Value) []byte {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	size := math.Ldexp(0x400+fraction, exponent-25)
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		size = math.Inf(1)
	case exponent == 0x1f:
		size = math.NaN()
	}
	return strconv.AppendFloat(dst, math.Copysign(size, float64(int16(bits))), 'f', -1, 32)
}

// appendInterval writes months, days and milliseconds as in ISO 8601.
func appendInterval(dst []byte, v parquet.Value) []byte {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(v.ByteArray()[4*i:]) }
	dst = fmt.Appendf(dst, "P%dM%dDT", part(0), part(1))
	return append(strconv.AppendFloat(dst, float64(part(2))/1000, 'f', -1, 64), 'S')
}
