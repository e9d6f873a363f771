package datetext

import "slices"

// A Zone is the time zone that a time was written with: none, an offset or a name.
type Zone uint16

const (
	// NoZone is that of a time that stands alone.
	NoZone Zone = 0
	// An offset is stored in minutes from utc, and a name as its index from firstName.
	utc       Zone = 2048
	firstName Zone = 4096
)

type zoneName struct {
	name    string
	minutes int
}

// ambiguous is the offset of a name that several zones use.
const ambiguous = 1 << 16

var zoneNames = []zoneName{
	{"EST", -5 * 60}, {"EDT", -4 * 60}, {"CDT", -5 * 60}, {"MST", -7 * 60}, {"MDT", -6 * 60},
	{"PST", -8 * 60}, {"PDT", -7 * 60}, {"AKST", -9 * 60}, {"AKDT", -8 * 60}, {"HST", -10 * 60},
	{"WET", 0}, {"WEST", 60}, {"CET", 60}, {"CEST", 2 * 60}, {"EET", 2 * 60}, {"EEST", 3 * 60},
	{"MSK", 3 * 60}, {"SAST", 2 * 60}, {"HKT", 8 * 60}, {"SGT", 8 * 60}, {"JST", 9 * 60}, {"KST", 9 * 60},
	{"AWST", 8 * 60}, {"ACST", 9*60 + 30}, {"ACDT", 10*60 + 30}, {"AEST", 10 * 60}, {"AEDT", 11 * 60},
	{"NZST", 12 * 60}, {"NZDT", 13 * 60},
	{"BRT", -3 * 60}, {"ART", -3 * 60}, {"ADT", -3 * 60}, {"COT", -5 * 60}, {"PET", -5 * 60}, {"NST", -210}, {"NDT", -150},
	{"WAT", 60}, {"CAT", 2 * 60}, {"EAT", 3 * 60}, {"TRT", 3 * 60}, {"IDT", 3 * 60}, {"PKT", 5 * 60}, {"NPT", 5*60 + 45},
	{"ICT", 7 * 60}, {"WIB", 7 * 60}, {"WITA", 8 * 60}, {"MYT", 8 * 60}, {"PHT", 8 * 60}, {"WIT", 9 * 60},
	{"GST", ambiguous}, {"SST", ambiguous}, {"CST", ambiguous}, {"IST", ambiguous}, {"BST", ambiguous}, {"AST", ambiguous},
}

// Name returns the abbreviation that was written, or "".
func (z Zone) Name() string {
	if z < firstName {
		return ""
	}
	return zoneNames[z-firstName].name
}

// Offset returns the minutes east of UTC, if the zone alone settles them.
func (z Zone) Offset() (minutes int, ok bool) {
	if z >= firstName {
		minutes = zoneNames[z-firstName].minutes
		return minutes, minutes != ambiguous
	}
	return int(z) - int(utc), z != NoZone
}

// withClock adds the time of day that follows a date, if there is one.
func (t text) withClock(date found) Stamp {
	at := date.end
	if t.at(at) == 'T' && t.skipDigits(at+1) >= at+len("T1015") {
		return date.stamp | t.basicClock(at+1)
	}
	if c := t.at(at); c == 'T' || c == 't' || c == ':' || c == '_' || c == '-' {
		at++
	} else { // in prose, or in the next column
		at = t.skipSpaces(t.skip(at, `","`, `";"`, ", at", " at", " -", ",", ";", "\t", "|"))
	}
	clock, _ := t.clock(at)
	return date.stamp | clock
}

// clock reads 9:05, with any of seconds, a fraction, AM or PM and a zone.
func (t text) clock(at int) (clock Stamp, end int) {
	hour, end := t.clockNumber(at)
	minuteAt, colon := end+1, t.at(end) == ':'
	if !colon {
		if minuteAt = t.skip(end, "时", "時"); minuteAt == end {
			return 0, at
		}
	}
	minute, end := t.clockNumber(minuteAt)
	if colon && end != minuteAt+2 || isDigit(t.at(end)) {
		return 0, at
	}
	hasSeconds := t.at(end) == ':' && isDigit(t.at(end+1))
	if hasSeconds {
		end = t.skipFraction(t.skipDigits(end + 2))
	}
	if t.wordFollows(end) && hour <= 23 && minute <= 59 {
		return clock.At(hour, minute), end
	}
	if half, after := t.meridiem(end); half >= 0 && 1 <= hour && hour <= 12 {
		hour, end = hour%12+half, after
	}
	if hour > 23 || minute > 59 {
		return 0, at
	}
	// Without seconds, 10:00-11:00 is more likely a span than an offset.
	zone, end := t.zone(end, hasSeconds || t.at(at-1) == 'T')
	return clock.At(hour, minute).in(zone), end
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

// wordFollows reports whether a space and a plain word other than am or pm stand at
// at. In most logs they do, which saves looking for the rest.
func (t text) wordFollows(at int) bool {
	if uint(at+2) >= uint(len(t)) {
		return false
	}
	first, second := t[at+1], t[at+2]
	return t[at] == ' ' && first-'a' <= 'z'-'a' && (first != 'a' && first != 'p' || second|0x20 != 'm' && second != '.')
}

// basicClock reads 1015 or 101500, with any of a fraction and a zone.
func (t text) basicClock(at int) (clock Stamp) {
	hour, minute := t.value(at, at+2), t.value(at+2, at+4)
	if hour > 23 || minute > 59 {
		return 0
	}
	zone, _ := t.zone(t.skipFraction(t.skipDigits(at)), true)
	return clock.At(hour, minute).in(zone)
}

func (t text) skipFraction(at int) int {
	if c := t.at(at); (c == '.' || c == ',') && isDigit(t.at(at+1)) {
		return t.skipDigits(at + 1)
	}
	return at
}

// meridiem returns 0 for AM at at or after a space, 12 for PM, and otherwise -1.
func (t text) meridiem(at int) (half, end int) {
	at = t.skipSpace(at)
	switch t.at(at) | 0x20 {
	case 'a':
	case 'p':
		half = 12
	default:
		return -1, at
	}
	m := t.skipByte(at+1, '.')
	if t.at(m)|0x20 != 'm' || isLetter(t.at(m+1)) {
		return -1, at
	}
	return half, t.skipByte(m+1, '.')
}

func (t text) skipUpper(i int) int {
	for t.at(i)-'A' <= 'Z'-'A' {
		i++
	}
	return i
}

// zone reads an offset or a zone's name, after at most one space. Without a space,
// an offset counts only if attached is set.
func (t text) zone(at int, attached bool) (zone Zone, end int) {
	start := t.skipSpace(at)
	if c := t.at(start); c == '+' || c == '-' {
		// After a space, something like -12 could be any number.
		zone, end := t.offset(start)
		unmistakable := end-start > len("+01") || end-start == len("+01") && (c == '+' || t[start+1] == '0')
		if zone != NoZone && (start == at && attached || start > at && unmistakable) {
			return zone, end
		}
		return NoZone, at
	}
	end = t.skipUpper(start)
	if next := t.at(end); end == start || isLetter(next) || isDigit(next) {
		return NoZone, at
	}
	switch name := t[start:end]; string(name) {
	case "Z", "UT", "UTC", "GMT":
		if zone, after := t.offset(end); zone != NoZone {
			return zone, after
		}
		return utc, end
	default:
		if i := slices.IndexFunc(zoneNames, func(z zoneName) bool { return z.name == string(name) }); i >= 0 {
			return firstName + Zone(i), end
		}
	}
	return NoZone, at
}

// offset reads +1, +01, +0100 or +01:00.
func (t text) offset(at int) (zone Zone, end int) {
	const farthest = 14
	sign := t.at(at)
	hours, end := t.number(at + 1)
	var minutes int
	if minutesAt := t.skipByte(end, ':'); isDigit(t.at(minutesAt)) && isDigit(t.at(minutesAt+1)) {
		minutes, end = t.number(minutesAt)
	}
	switch {
	case hours > farthest || minutes > 59 || isDigit(t.at(end)):
	case sign == '+':
		return utc + Zone(hours*60+minutes), end
	case sign == '-':
		return utc - Zone(hours*60+minutes), end
	}
	return NoZone, at
}
