package datetext

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Period is what dates are counted by.
type Period string

// The periods.
const (
	Minute Period = "minute"
	Hour   Period = "hour"
	Day    Period = "day"
	Week   Period = "week"
	Month  Period = "month"
	Year   Period = "year"
)

var layouts = []struct {
	period Period
	layout string
}{{Minute, "2006-01-02T15:04"}, {Hour, "2006-01-02T15"}, {Day, time.DateOnly}, {Month, "2006-01"}, {Year, "2006"}}

// Valid reports whether p is one of the periods.
func (p Period) Valid() bool {
	return slices.Contains([]Period{Minute, Hour, Day, Week, Month, Year}, p)
}

// Grain returns how much of a time of day p needs.
func (p Period) Grain() Grain {
	switch p {
	case Minute:
		return Minutes
	case Hour:
		return Hours
	default:
		return Days
	}
}

// Start returns the first minute of the period that holds when.
func (p Period) Start(when Stamp) Stamp {
	switch p {
	case Year:
		return Date(when.Year(), 1, 1).At(0, 0)
	case Month:
		return Date(when.Year(), when.Month(), 1).At(0, 0)
	case Week:
		date := when.Time(time.UTC)
		return FromTime(date.AddDate(0, 0, -(int(date.Weekday())+6)%7)).Truncate(Days)
	default:
		return (when&(1<<readShift-1) | hasTime).Truncate(p.Grain())
	}
}

// Next returns the start of the period after the one that begins at start.
func (p Period) Next(start Stamp) Stamp { return p.add(start, 1) }

// Previous returns the start of the period before the one that begins at start.
func (p Period) Previous(start Stamp) Stamp { return p.add(start, -1) }

func (p Period) add(start Stamp, n int) Stamp {
	months, minutes := p.length()
	return FromTime(start.Time(time.UTC).AddDate(0, n*months, 0).Add(time.Duration(n*minutes) * time.Minute))
}

// length returns one of its results as 0.
func (p Period) length() (months, minutes int) {
	switch p {
	case Year:
		return 12, 0
	case Month:
		return 1, 0
	case Week:
		return 0, 7 * 24 * 60
	case Day:
		return 0, 24 * 60
	case Hour:
		return 0, 60
	default:
		return 0, 1
	}
}

// Between returns how many periods it is from one start to another.
func (p Period) Between(first, last Stamp) int64 {
	months, minutes := p.length()
	if months > 0 {
		return int64(((last.Year()-first.Year())*12 + last.Month() - first.Month()) / months)
	}
	return (last.Time(time.UTC).Unix() - first.Time(time.UTC).Unix()) / 60 / int64(minutes)
}

// AppendKey appends the name of the period that begins at start.
func (p Period) AppendKey(key []byte, start Stamp) []byte {
	for _, l := range layouts {
		switch {
		case l.period != p:
		case start.Year() == 0:
			return start.Time(time.UTC).AppendFormat(key, strings.TrimPrefix(l.layout, "2006-"))
		default: // each layout is the start of the first, which this writes many times as fast as package time
			end, year := len(key)+len(l.layout), start.Year()
			if year > 9999 { // as a conversion can make it
				key, end = append(key, '0'+byte(year/10000)), end+1
			}
			key = appendPair(appendPair(key, year/100%100), year%100)
			key = appendPair(append(appendPair(append(key, '-'), start.Month()), '-'), start.Day())
			return appendPair(append(appendPair(append(key, 'T'), start.Hour()), ':'), start.Minute())[:end]
		}
	}
	year, week := start.Time(time.UTC).ISOWeek()
	return fmt.Appendf(key, "%04d-W%02d", year, week)
}

func appendPair(dst []byte, n int) []byte { return append(dst, '0'+byte(n/10), '0'+byte(n%10)) }

// ParseKey is the reverse of AppendKey. The stamp is 0 if key names no period.
func ParseKey(key string) (Period, Stamp) {
	for _, l := range layouts {
		for _, layout := range []string{l.layout, strings.TrimPrefix(l.layout, "2006-")} {
			if len(layout) != len(key) {
				continue
			}
			if when, err := time.Parse(layout, key); err == nil {
				return l.period, l.period.Start(FromTime(when))
			}
		}
	}
	if t := text(key); len(t) == len("2025-W01") && t.year(0) > 0 && t.has(4, "-W") {
		week, _ := t.number(len("2025-W"))
		// The first week is the one with 4 January in it.
		start := Week.Start(FromTime(time.Date(t.value(0, 4), time.January, 4+7*(week-1), 0, 0, 0, 0, time.UTC)))
		if string(Week.AppendKey(nil, start)) == key {
			return Week, start
		}
	}
	return "", 0
}

// Time returns when a clock in zone shows s. Year 0 is a leap year, so it can
// stand for one that is not known.
func (s Stamp) Time(zone *time.Location) time.Time {
	return time.Date(s.Year(), time.Month(s.Month()), s.Day(), s.Hour(), s.Minute(), 0, 0, zone)
}
