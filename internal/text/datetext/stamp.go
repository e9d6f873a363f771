// Package datetext finds dates in lines of text.
//
// The date of a line is the first of these that it has. docs/commands.md has the same grammar, and
// each rule names the function that reads it.
//
//	line    = opening ...                              (opening)
//	        | ... key "=" (date | epoch) ...           (keyed)
//	        | ... date ...                             (around)
//	opening = klog | packed | epoch | short
//	date    = year month day | day month year | month day year | month day clock [year]
//	clock   = [half] hour ":" minute [":" second [fraction]] [half] [zone]   (clock)
//	zone    = offset | name [offset] | place | "(" zone ")" | "[" zone "]"   (zone)
package datetext

// A Stamp is a date as it was written, to the minute, packed into one word so that
// it can be compared and counted cheaply. Zero is no date.
type Stamp uint64

// The fields of a Stamp, from the least significant bit.
const (
	hourShift  = 6
	dayShift   = 11
	monthShift = 16
	yearShift  = 20
	readShift  = 34
	zoneShift  = 40

	markShift = 37

	hasTime Stamp = 1 << 36
	// short is set for three numbers of two digits, which the fields then hold as they stand.
	short Stamp = 1 << 39
	// unclear is set if what follows the date was not understood.
	unclear Stamp = 1 << 56
)

var daysIn = [16]uint8{1: 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// Date returns the stamp of a day, or 0 if there is no such day. Year 0 stands for
// a year that is not known.
func Date(year, month, day int) Stamp {
	if uint(month) > 12 || uint(day-1) >= uint(daysIn[month&15]) {
		return 0
	}
	// One test, because February alone is too common to predict.
	if month<<8|day == 2<<8|29 && (year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return 0
	}
	return Stamp(year<<yearShift | month<<monthShift | day<<dayShift)
}

// At returns s with a time of day.
func (s Stamp) At(hour, minute int) Stamp { return s | hasTime | Stamp(hour<<hourShift|minute) }

// Year is 0 if none was written.
func (s Stamp) Year() int { return int(s >> yearShift & (1<<(readShift-yearShift) - 1)) }

// Month is from 1 to 12.
func (s Stamp) Month() int { return int(s >> monthShift & 15) }

// Day is the day of the month.
func (s Stamp) Day() int { return int(s >> dayShift & 31) }

// Hour is from 0 to 23.
func (s Stamp) Hour() int { return int(s >> hourShift & 31) }

// Minute is from 0 to 59.
func (s Stamp) Minute() int { return int(s & 63) }

// HasTime reports whether a time of day was found.
func (s Stamp) HasTime() bool { return s&hasTime != 0 }

// Zone returns the time zone that was written.
func (s Stamp) Zone() Zone { return Zone(s >> zoneShift) }

// IsUnclear reports whether the date has a time or a zone that was not understood.
func (s Stamp) IsUnclear() bool { return s&unclear != 0 }

// IsPlainTime reports whether s is a date with its year and a time, of which nothing is in doubt.
func (s Stamp) IsPlainTime() bool {
	return s.HasTime() && s.Year() != 0 && !s.NeedsOrder() && !s.IsUnclear()
}

func (s Stamp) in(zone Zone) Stamp { return s | Stamp(zone)<<zoneShift }

// InYear returns s, which has no year, in the given one, or 0 if that lacks the day.
func (s Stamp) InYear(year int) Stamp {
	if date := Date(year, s.Month(), s.Day()); date != 0 {
		return s | date
	}
	return 0
}

// A Grain is how much of the time of day matters. As a shift, it gives a number
// that differs for neighbouring stamps.
type Grain uint

// The grains.
const (
	Minutes Grain = 0
	Hours   Grain = hourShift
	Days    Grain = dayShift
)

// Truncate clears what is finer than grain.
func (s Stamp) Truncate(grain Grain) Stamp { return s >> (grain & 63) << (grain & 63) }
