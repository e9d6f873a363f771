package datetext

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// withClock adds the time of day that follows a date, if there is one. year is for a date without.
func (t text) withClock(date found, year int) Stamp {
	at, day := date.end, cmp.Or(date.stamp.InYear(year*oneIf(date.stamp.Year() == 0)), date.stamp)
	if t.at(at) == 'T' && t.skipDigits(at+1) >= at+len("T1015") {
		return date.stamp | t.basicClock(at+1, day)
	}
	switch c := t.at(at); {
	case c == 'T' || c == 't' || c == ':' || c == '_' || c == '-', c == ' ' && isDigit(t.at(at+1)):
		at++
	case c == ' ' && isPlainAfterDate[t.at(at+1)]:
		return date.stamp
	default: // in prose, or in the next column
		at = t.skipSpaces(t.skip(at, clockLeads...))
	}
	clock, end := t.clock(at, day)
	if clock == 0 && t.looksLikeClock(at) {
		return date.stamp | unclear
	}
	// A firewall writes date=2024-03-09 time=10:00:00, and tz=+0100 somewhere after them.
	if clock != 0 && clock.Zone() == NoZone && t.at(at-1) == '=' {
		if key := bytes.Index(t[end:], []byte(" tz=")); key >= 0 {
			zone, _ := t.zone(t.skipByte(end+key+len(" tz="), '"'), true, day|clock)
			clock |= zone
		}
	}
	return date.stamp | clock
}

// isPlainAfterDate has the letters with which neither a time of day nor its lead goes on after a space.
var isPlainAfterDate = func() (isPlain [256]bool) {
	for c := range isPlain {
		isPlain[c] = isLetter(byte(c))
	}
	for _, lead := range clockLeads {
		if lead[0] == ' ' {
			isPlain[lead[1]] = false
		}
	}
	return isPlain
}()

// hasTime reports whether a date has a time of day.
func (t text) hasTime(date found) bool {
	if at := date.end; date.stamp.HasTime() || at+len(" 09:05:30") <= len(t) && (t[at] == ' ' || t[at] == 'T') && fullClock(t[at+1:]) != 0 {
		return true
	}
	return t.withClock(date, 0).HasTime()
}

// looksLikeClock reports whether there is something like 25:00, 10.30.15 or 10h30 at at.
func (t text) looksLikeClock(at int) bool {
	hour, end := t.number(at)
	mark := t.at(end)
	return hour < noNumber && isDigit(t.at(end+1)) && (mark == ':' || mark == 'h' || (mark == '.' || mark == '-') && t.at(end+3) == mark && t.at(end+6) != mark)
}

// clock reads 9:05, with any of seconds, a fraction, the half of the day and a zone.
func (t text) clock(start int, day Stamp) (clock Stamp, end int) {
	half, at := -1, start
	if t.at(at) >= 0x80 {
		half, at = t.meridiem(at)
		at = t.skipSpace(at)
	}
	hour, minute, hasSeconds, end := t.clockNumbers(at)
	if end == at {
		return 0, start
	}
	if half < 0 && t.wordFollows(end) && hour <= 23 && minute <= 59 {
		return clock.At(hour, minute), end
	}
	// After a log's time, a word in lower case may start the name of a host.
	mayBeHost := end == at+len("09:15:00") && t.at(end) == ' ' && t.at(end+1) >= 'a'
	if hours, after := t.meridiem(end); hours >= 0 && half < 0 && (!mayBeHost || !t.nameGoesOn(after)) {
		half, end = hours, after
	}
	if half >= 0 && hour <= 12 {
		hour = hour%12 + half
	}
	if hour > 23 || minute > 59 {
		return 0, start
	}
	// Without seconds, 10:00-11:00 is more likely a span than an offset.
	clock = clock.At(hour, minute)
	zone, end := t.zone(end, hasSeconds || t.at(at-1) == 'T' || t.at(end) == '+', day|clock)
	return clock | zone, end
}

// clockNumbers returns at as the end if there is no time of day.
func (t text) clockNumbers(at int) (hour, minute int, hasSeconds bool, end int) {
	hour, end = t.clockNumber(at)
	minuteAt, colon := end+1, t.at(end) == ':'
	if !colon {
		minuteAt = t.skip(end, "时", "時", "点", "시 ", "시")
	}
	if minuteAt == end || end == at {
		return 0, 0, false, at
	}
	minute, end = t.clockNumber(minuteAt)
	hasSeconds = t.at(end) == ':' && isDigit(t.at(end+1))
	if colon && end != minuteAt+2 && !hasSeconds || isDigit(t.at(end)) {
		return 0, 0, false, at
	}
	if hasSeconds {
		end = t.skipSubseconds(t.skipDigits(end + 2))
	}
	return hour, minute, hasSeconds, end
}

// skipSubseconds is skipFraction for one after a colon too, and for three digits after a space if an
// offset follows them.
func (t text) skipSubseconds(at int) int {
	end := t.skipDigits(at + 1)
	switch t.at(at) {
	case ':':
		if end > at+1 {
			return end
		}
	case ' ':
		if end != at+len(" 123") {
			break
		}
		if _, after := t.offset(t.skipSpace(end)); after >= end+len("+0100") {
			return end
		}
	}
	return t.skipFraction(at)
}

// clockNumber is number with branches, which is faster where all have one size.
func (t text) clockNumber(i int) (value, end int) {
	first, second := t.at(i)-'0', t.at(i+1)-'0'
	switch {
	case first > 9:
		return noNumber, i
	case second > 9:
		return int(first), i + 1
	}
	return int(first*10 + second), i + 2
}

func (t text) skipFraction(at int) int {
	if c := t.at(at); (c == '.' || c == ',') && isDigit(t.at(at+1)) {
		return t.skipDigits(at + 1)
	}
	return at
}

func (t text) skipUpper(i int) int {
	for t.at(i)-'A' <= 'Z'-'A' {
		i++
	}
	return i
}

// wordFollows reports whether a space and a plain word stand at at, and none that could belong to the
// time. In most logs they do, which saves looking for the rest.
func (t text) wordFollows(at int) bool {
	if uint(at+2) >= uint(len(t)) || t[at] != ' ' || t[at+1]-'a' > 'z'-'a' {
		return false
	}
	// These start the halves of the day, utc and gmt.
	if c := t[at+1]; c != 'a' && c != 'p' && c != 'v' && c != 'n' && c != 'u' && c != 'g' {
		return true
	}
	hours, _ := t.meridiem(at)
	return hours < 0 && !t.has(at, " utc") && !t.has(at, " gmt")
}

// basicClock reads 1015 or 101500, with any of a fraction and a zone.
func (t text) basicClock(at int, day Stamp) (clock Stamp) {
	hour, minute := t.value(at, at+2), t.value(at+2, at+4)
	if hour > 23 || minute > 59 {
		return 0
	}
	clock = clock.At(hour, minute)
	zone, _ := t.zone(t.skipFraction(t.skipDigits(at)), true, day|clock)
	return clock | zone
}

// fullClock reads the first eight bytes as a time like 09:05:30.
func fullClock(t text) Stamp {
	const zeros, colons = 0x30303a30303a3030, 0xff0000ff0000
	digits := binary.LittleEndian.Uint64(t) ^ zeros
	pairs := digits*10 + digits>>8
	hour, minute := pairs&0xff, pairs>>24&0xff
	if (digits|(digits+6*eachByte))&(0xf0*eachByte)|digits&colons != 0 || hour > 23 || minute > 59 {
		return 0
	}
	return hasTime | Stamp(hour<<hourShift|minute)
}
