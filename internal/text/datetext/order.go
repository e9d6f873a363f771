package datetext

import (
	"fmt"
	"strings"
)

// An Order is a way to read a date that has only numbers, and does not start with a whole year.
type Order uint8

// The orders.
const (
	DayFirst Order = iota
	MonthFirst
	// YearFirst is only for years of two digits.
	YearFirst
	// Orders is their number.
	Orders
)

// Spellings is the number of ways to write such a date: with one of three marks, and with a
// year of four digits or of two.
const Spellings = 8

// numbered is set for such a date. With a whole year, its stamp holds the first number as the day
// and the second as the month if it can, and is flagged swapped otherwise.
const (
	numbered Stamp = 1 << readShift
	swapped  Stamp = 2 << readShift
)

func withMark(mark byte) Stamp { return numbered | Stamp(mark-'-')<<markShift }

// eitherOrder returns the stamp of two numbers before a whole year, or 0.
func eitherOrder(year, first, second int, mark byte) Stamp {
	switch dayFirst, monthFirst := Date(year, second, first), Date(year, first, second); dayFirst {
	case monthFirst:
		return dayFirst
	case 0:
		return monthFirst | swapped | withMark(mark)
	default:
		return dayFirst | withMark(mark)
	}
}

// anyOrder returns the stamp of three numbers of up to two digits, or 0.
func anyOrder(a, b, c int, mark byte) Stamp {
	s := Stamp((a<<7|c)<<yearShift|b<<dayShift) | short | withMark(mark)
	if a > 99 || b > 31 || c > 99 || s.Read(DayFirst)|s.Read(MonthFirst)|s.Read(YearFirst) == 0 {
		return 0
	}
	return s
}

// NeedsOrder reports whether s is such a date. Only [Stamp.Read] then gives its day.
func (s Stamp) NeedsOrder() bool { return s&numbered != 0 }

// Spelling is below [Spellings]. Data keeps to one order for each.
func (s Stamp) Spelling() int { return int(s >> markShift & 7) }

func (s Stamp) numbers() (a, b, c int) {
	switch {
	case s&short != 0:
		return s.Year() >> 7, s.Day(), s.Year() & 127
	case s&swapped != 0:
		return s.Month(), s.Day(), s.Year()
	}
	return s.Day(), s.Month(), s.Year()
}

// Read returns s as it is read in an order, or 0 if there is no such day.
func (s Stamp) Read(order Order) Stamp {
	a, b, year := s.numbers()
	day, month := a, b
	switch {
	case order == MonthFirst:
		day, month = b, a
	case order == YearFirst && s&short == 0:
		return 0
	case order == YearFirst:
		day, year = year, a
	}
	if s&short != 0 {
		year = fullYear(year)
	}
	const dateBits = 1<<(readShift+2) - 1<<dayShift | 7<<markShift
	if date := Date(year, month, day); date != 0 {
		return s&^dateBits | date
	}
	return 0
}

// fullYear follows POSIX: 69 to 99 are in the twentieth century.
func fullYear(twoDigits int) int { return 1969 + (twoDigits+31)%100 }

// Written returns the numbers of a date that needs an order, for a message.
func (s Stamp) Written() string {
	a, b, c := s.numbers()
	return fmt.Sprintf("%02d%s%02d%s%02d", a, s.mark(), b, s.mark(), c)
}

func (s Stamp) mark() string { return string(rune('-' + s.Spelling()&3)) }

// Pattern returns the one that reads such a date in an order.
func (s Stamp) Pattern(order Order) string {
	pattern := [Orders]string{"%d/%m/%y", "%m/%d/%y", "%y/%m/%d"}[order]
	if s&short == 0 {
		pattern = strings.Replace(pattern, "y", "Y", 1)
	}
	return strings.ReplaceAll(pattern, "/", s.mark())
}

// Only returns the one day that s can be, or 0 if it can be several.
func (s Stamp) Only() (only Stamp) {
	if !s.NeedsOrder() {
		return s
	}
	for order := range Orders {
		if read := s.Read(order); read != 0 && only != 0 && read != only {
			return 0
		} else if read != 0 {
			only = read
		}
	}
	return only
}
