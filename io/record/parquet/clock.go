package parquet

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A clock says what the numbers of a column of dates or timestamps count.
type clock struct {
	// unit is 0 for any other column.
	unit  time.Duration
	isUTC bool
}

func clockOf(t parquet.Type) clock {
	if t.Kind() == parquet.Int96 {
		return clock{time.Second, true}
	}
	if t.LogicalType() == nil {
		return clock{}
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.DateType:
		return clock{unit: day}
	case *format.TimestampType:
		return clock{unitOf(logical.Unit), logical.IsAdjustedToUTC}
	}
	return clock{}
}

// splitInt96 takes apart the nanoseconds of a day, and that day's Julian number.
func splitInt96(value []byte) (days int64, sinceMidnight time.Duration) {
	const julian1970 = 2440588
	return integer(value[8:12]) - julian1970, time.Duration(integer(value[:8]))
}

func unitOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.MicroSeconds:
		return time.Microsecond
	}
	return time.Nanosecond
}

const day = 24 * time.Hour

// floorDivide rounds down, also before 1970.
func floorDivide(n, by int64) int64 { return n/by + n%by>>63 }

func appendTimestamp(dst []byte, units int64, unit time.Duration, isUTC bool) []byte {
	perDay := int64(day / unit)
	days := floorDivide(units, perDay)
	dst = appendClock(append(appendDate(dst, days), 'T'), time.Duration(units-days*perDay)*unit)
	if isUTC {
		dst = append(dst, 'Z')
	}
	return dst
}

// datesOnly returns a column of timestamps as one of their dates, for one goroutine. It returns any other as it is.
func (c column) datesOnly() *column {
	if c.clock.unit == 0 || c.kind != parquet.Int64 || c.repeated {
		return &c
	}
	var recent [1 << 11]struct {
		days  int32
		isSet bool
		text  [len(time.DateOnly)]byte
	}
	perDay := int64(day / c.clock.unit)
	c.appendText = func(dst, v []byte) []byte {
		days := floorDivide(integer(v), perDay)
		known := &recent[uint64(days)%uint64(len(recent))]
		if int64(known.days) == days && known.isSet {
			return append(dst, known.text[:]...)
		}
		size := len(dst)
		if dst = appendDate(dst, days); len(dst)-size == len(known.text) {
			known.days, known.isSet, known.text = int32(days), true, [len(time.DateOnly)]byte(dst[size:])
		}
		return dst
	}
	return &c
}

// appendDate and appendClock are several times as fast as a layout of package time.
func appendDate(dst []byte, days int64) []byte {
	when := time.Unix(days*int64(day/time.Second), 0).UTC()
	year, month, dayOfMonth := when.Date()
	if year < 0 || year > 9999 {
		return when.AppendFormat(dst, time.DateOnly)
	}
	dst = binary.LittleEndian.AppendUint64(dst, pair(uint(year)/100)|pair(uint(year)%100)<<16|'-'<<32|pair(uint(month))<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(pair(uint(dayOfMonth))))
}

func appendClock(dst []byte, clock time.Duration) []byte {
	seconds := uint(clock / time.Second)
	dst = binary.LittleEndian.AppendUint64(dst, pair(seconds/3600)|':'<<16|pair(seconds/60%60)<<24|':'<<40|pair(seconds%60)<<48)
	if fraction := clock % time.Second; fraction > 0 {
		point := len(dst)
		dst = bytes.TrimRight(strconv.AppendInt(dst, int64(time.Second+fraction), 10), "0")
		dst[point] = '.'
	}
	return dst
}

// pair returns two digits, with the first in the low byte.
func pair(n uint) uint64 { return uint64('0'+byte(n/10)) | uint64('0'+byte(n%10))<<8 }
