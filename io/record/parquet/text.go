package parquet

import (
	"bytes"
	"encoding/binary"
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
)

func textOf(t parquet.Type) (appendText func(dst, value []byte) []byte, isJSON bool) {
	if converted := t.ConvertedType(); converted != nil && *converted == deprecated.Interval {
		return appendInterval, false
	}
	var logical format.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical := logical.(type) {
	case *format.DateType:
		return func(dst, v []byte) []byte { return appendDate(dst, integer(v)) }, false
	case *format.TimestampType:
		unit := unitOf(logical.Unit)
		return func(dst, v []byte) []byte {
			return appendTimestamp(dst, integer(v), unit, logical.IsAdjustedToUTC)
		}, false
	case *format.TimeType:
		unit := unitOf(logical.Unit)
		return func(dst, v []byte) []byte { return appendClock(dst, time.Duration(integer(v))*unit) }, false
	case *format.DecimalType:
		kind := t.Kind()
		return func(dst, v []byte) []byte { return appendDecimal(dst, v, kind, int(logical.Scale)) }, true
	case *format.Float16Type:
		return appendHalf, true
	case *format.UUIDType:
		return func(dst, v []byte) []byte { return append(dst, uuid.UUID(v).String()...) }, false
	case *format.IntType:
		if !logical.IsSigned {
			mask := uint64(math.MaxUint64) >> (64 - logical.BitWidth)
			return func(dst, v []byte) []byte { return strconv.AppendUint(dst, uint64(integer(v))&mask, 10) }, true
		}
	}
	return plainTextOf(t.Kind())
}

// integer reads one of 32 or of 64 bits.
func integer(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func plainTextOf(kind parquet.Kind) (appendText func(dst, value []byte) []byte, isJSON bool) {
	switch kind {
	case parquet.Boolean:
		return func(dst, v []byte) []byte { return strconv.AppendBool(dst, v[0] != 0) }, true
	case parquet.Int32, parquet.Int64:
		return func(dst, v []byte) []byte { return strconv.AppendInt(dst, integer(v), 10) }, true
	case parquet.Float:
		return func(dst, v []byte) []byte {
			return strconv.AppendFloat(dst, float64(math.Float32frombits(uint32(integer(v)))), 'f', -1, 32)
		}, true
	case parquet.Double:
		return func(dst, v []byte) []byte {
			return strconv.AppendFloat(dst, math.Float64frombits(uint64(integer(v))), 'f', -1, 64)
		}, true
	case parquet.Int96:
		return func(dst, v []byte) []byte {
			days, sinceMidnight := splitInt96(v)
			return append(appendClock(append(appendDate(dst, days), 'T'), sinceMidnight), 'Z')
		}, false
	}
	return func(dst, v []byte) []byte { return append(dst, v...) }, false
}

func appendDecimal(dst, v []byte, kind parquet.Kind, scale int) []byte {
	var unscaled []byte
	if kind == parquet.Int32 || kind == parquet.Int64 {
		unscaled = strconv.AppendInt(make([]byte, 0, len("-9223372036854775808")), integer(v), 10)
	} else { // big-endian, in two's complement
		n := new(big.Int).SetBytes(v)
		if len(v) > 0 && v[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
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
func (c *column) appendList(dst []byte, p *page, from, to int) (_ []byte, present bool) {
	if int(p.definitions[from]) < c.lists[0] {
		return dst, false
	}
	open := 0
	for i := from; i < to; i++ {
		v, repetition, definition := p.value(i), int(p.repetitions[i]), int(p.definitions[i])
		if i > from {
			for ; open > repetition; open-- {
				dst = append(dst, ']')
			}
			dst = append(dst, ',')
		}
		for ; open < len(c.lists) && definition >= c.lists[open]; open++ {
			dst = append(dst, '[')
		}
		switch {
		case open > 0 && definition == c.lists[open-1]: // that list is empty
		case v == nil:
			dst = append(dst, "null"...)
		default:
			dst = c.appendJSON(dst, v)
		}
	}
	return append(dst, strings.Repeat("]", open)...), true
}

// appendHalf widens a float of 16 bits.
func appendHalf(dst, v []byte) []byte {
	bits := binary.LittleEndian.Uint16(v)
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
func appendInterval(dst, v []byte) []byte {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(v[4*i:]) }
	dst = fmt.Appendf(dst, "P%dM%dDT", part(0), part(1))
	return append(strconv.AppendFloat(dst, float64(part(2))/1000, 'f', -1, 64), 'S')
}
