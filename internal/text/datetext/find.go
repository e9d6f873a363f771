package datetext

import (
	"encoding/binary"

	"github.com/beamtally/beamtally/io/record/scan"
)

// Examples describes what a [Finder] without a pattern looks for.
const Examples = "2024-03-09, 2024/3/9, 09/Mar/2024, March 9, 2024, 9.3.2024 or Mar 9 10:00:00"

// Outside these years, only the exact form 0001-01-01 is taken for a date. Other
// such numbers are more likely parts or telephones.
const minYear, maxYear = 1500, 2499

// A Finder finds the first date in each line that one goroutine gives it.
type Finder struct {
	// Pattern, if set, is the only spelling.
	Pattern *Pattern
	// Clock asks for the time of day and its zone too.
	Clock bool
	// Genre is that of the text.
	Genre Genre
	// Year is that of dates without one, as far as the offset of a place depends on it.
	Year int

	beforeYear, beforeClock recent
	// syslog is how the last line of a syslog started.
	syslog recentSyslog
	// request is the last line of a web server.
	request recentRequest
	// matched is the last date of the Pattern.
	matched recent
	// These are for the values of fields. The first two are made on first use.
	dates     *knownDates
	epochDays *epochDays
	zone      recentZone
	// leads holds what has stood before dates. It is made on first use too.
	leads map[string]lead
	// cleaned is a line without its colours and invisible marks.
	cleaned []byte
}

// found is a date and where it stands.
type found struct {
	stamp      Stamp
	start, end int
}

// Find returns the date of a line, if it starts before limit, or else 0.
func (f *Finder) Find(line []byte, limit int) Stamp {
	t := text(line)
	if f.Pattern != nil {
		return f.Pattern.find(t, limit, f.Clock, &f.matched)
	}
	if t.at(0) > '9' && isKlogLevel(t[0]) && isDigit(t.at(1)) && !hasInvisible(t) { // which saves the search for other dates
		if own := t.opening(); own.stamp != 0 {
			return f.finish(t, own, limit)
		}
	}
	return f.findFrom(t, f.first(t, 0), limit)
}

// findFrom is Find once the first date is known.
func (f *Finder) findFrom(t text, date found, limit int) Stamp {
	// Most lines of logs start with their date, or are a web server's.
	if date.stamp == 0 || date.start > 0 && (!t.isCommonLog(date) || t[0] == '\x1b' || t.opening().stamp != 0) {
		return f.findCarefully(t, date, limit)
	}
	if !f.Clock && date.start < limit {
		return date.stamp & dayBits
	}
	if stamp := f.finish(t, date, limit); stamp.HasTime() || !hasInvisible(t) {
		return stamp
	}
	return f.findCarefully(t, date, limit)
}

var allDigits = scan.NewClasses("0123456789")

// FindEach is Find for the lines of a text, and is fastest if they follow one another. It sets the stamp of each.
func (f *Finder) FindEach(text []byte, lines []scan.Span, stamps []Stamp) {
	for i := 0; i < len(lines); i++ {
		if f.syslog.stamp != 0 {
			i += f.findInSyslog(text, lines[i:], stamps[i:])
		}
		if f.beforeYear.lead == len("09/Mar/") {
			i += f.findInRequests(text, lines[i:], stamps[i:])
		}
		if i == len(lines) {
			return
		}
		line := lines[i].In(text)
		stamps[i] = f.Find(line, len(line))
		if stamps[i] != 0 || f.Pattern != nil {
			continue
		}
		// In prose, most lines have no digit.
		from := lines[i].End
		digit := from + uint32(allDigits.Skip(text[from:max(from, lines[len(lines)-1].End)]))
		for ; i+1 < len(lines) && lines[i+1].Start >= from && lines[i+1].End <= digit; i++ {
			stamps[i+1] = 0
		}
	}
}

// dayBits are all of a stamp but its time and zone.
const dayBits = (1<<zoneShift - 1<<dayShift) &^ hasTime

func (f *Finder) finish(t text, date found, limit int) Stamp {
	switch {
	case date.stamp == 0 || date.start >= limit:
		return 0
	case !f.Clock:
		return date.stamp & dayBits
	case date.stamp.HasTime():
		return date.stamp
	}
	return t.withClock(date, f.Year)
}

// first returns the first date from at on. Each spelling has a four-digit year or a time of day.
// So the search looks for those, with vectors, and only then at what stands around them.
func (f *Finder) first(t text, at int) (date found) {
	if at == 0 && f.syslog.stamp != 0 {
		if stamp := f.syslog.recall(t); stamp != 0 {
			return found{stamp: stamp}
		}
	}
	for date.stamp == 0 {
		ahead := scan.IndexDateNumber(t[at:])
		if ahead < 0 {
			return found{}
		}
		date, at = f.around(t, at+ahead)
	}
	return date
}

// around reads the date around the number at at, and returns where to search on.
func (f *Finder) around(t text, at int) (date found, next int) {
	if f.beforeYear.repeats(t, at) {
		return found{f.beforeYear.stamp, at - f.beforeYear.lead, at + 4}, at + 4
	}
	if year := t.year(at); year >= 0 {
		date = t.numbersAfterYear(year, at)
		if date.stamp == 0 && isUsual(year) {
			date = f.aroundYear(t, year, at)
		}
		return date, at + 4
	}
	if colon := t.skipDigits(at); colon-at <= 2 {
		return f.aroundClock(t, at), colon
	}
	return t.basicDate(at), at + len("20240309")
}

func isUsual(year int) bool { return uint(year-minYear) <= maxYear-minYear }

// year returns the number at i if it has just four digits, and otherwise -1.
func (t text) year(i int) int {
	if i+4 > len(t) {
		return -1
	}
	digits := binary.LittleEndian.Uint32(t[i:i+4]) ^ 0x30303030
	if (digits|(digits+0x06060606))&0xf0f0f0f0 != 0 || isDigit(t.at(i+4)) {
		return -1
	}
	pairs := (digits*10 + digits>>8) & 0x00ff00ff
	return int(pairs * (100<<16 + 1) >> 16)
}

// numbersAfterYear reads 2024-3-9, with -, / or a dot.
func (t text) numbersAfterYear(year, start int) found {
	next := t.eight(start + 4)
	mark := byte(next)
	month, monthSize := leadingNumber(next >> 8)
	next >>= (8 + 8*monthSize) & 63
	if mark-'-' > '/'-'-' || byte(next) != mark {
		return found{}
	}
	day, daySize := leadingNumber(next >> 8)
	date := found{Date(year, month, day), start, start + len("2024--") + int(monthSize+daySize)}
	if isDigit(byte(next>>((8+8*daySize)&63))) || mark == '.' && t.isVersion(date) {
		return found{}
	}
	if !isUsual(year) && (mark != '-' || year == 0 || monthSize+daySize != 4) {
		return found{}
	}
	return date
}

func (f *Finder) aroundYear(t text, year, at int) found {
	date := t.endingInYear(year, at)
	if date.stamp == 0 {
		return t.wordsAfterYear(year, at)
	}
	// With dots, a label further back can make it a version.
	if t[at-1] != '.' && endsSearch(t.at(date.start-1)) && endsSearch(t.at(date.end)) {
		f.beforeYear.remember(t, date.stamp, date.start, at, date.end+1)
	}
	return date
}

// isVersion reports whether three numbers with dots are part of something else.
func (t text) isVersion(date found) bool {
	before, after, next := t.at(date.start-1), t.at(date.end), t.at(date.end+1)
	switch {
	case t.letterBefore(date.start), before == '.' && isDigit(t.at(date.start-2)):
		return true
	case after == '.' && isDigit(next), after == '-' && isLetter(next):
		return true
	case isLetter(after):
		return after != 'T' || !isDigit(next)
	}
	// Packages are named like tool-2024.2.2.tar.gz, and logs like app-2024.02.02.log.
	padded := date.end-date.start == len("2024.02.02")
	if !padded && (before == '@' || before == '-' && isLetter(t.at(date.start-2)) || after == '.' && isLetter(next)) {
		return true
	}
	label := date.start
	for c := before; c == ' ' || c == ':' || c == '=' || c == '"'; c = t.at(label - 1) {
		label--
	}
	isLabel := func(word string) bool { return t.hasFold(label-len(word), word) && !isLetter(t.at(label-len(word)-1)) }
	return t.has(date.start-2, "==") || t.hasFold(label-len("version"), "version") || isLabel("ver") || isLabel("v")
}

// endingInYear reads a day and a month, in either order, before the year at yearAt.
func (t text) endingInYear(year, yearAt int) found {
	gap, end := t.gapBefore(yearAt), yearAt+4
	if isLetter(t.at(end)) && (t[end] != 'T' || !isDigit(t.at(end+1))) {
		return found{}
	}
	// Hexadecimal identifiers can spell dec and feb, so a name needs clear edges.
	if month, start := t.monthBefore(t.monthEnd(yearAt, gap)); month != 0 { // 09/Mar/2024, 9th of March 2024
		start = t.connectiveBefore(start)
		day, start := t.dayBefore(t.gapBefore(start))
		if t.letterBefore(start) || gap == yearAt && end-start < len("09mar2024") {
			return found{}
		}
		return found{Date(year, month, day), start, end}
	}
	second, secondAt := t.dayBefore(gap)
	if second == 0 {
		return found{}
	}
	if month, start := t.monthBefore(t.gapBefore(secondAt)); month != 0 && !isLetter(t[secondAt-1]) { // March 9, 2024
		return found{Date(year, month, second), start, end}
	}
	mark := t.at(yearAt - 1)
	if mark-'-' > '/'-'-' || t.at(secondAt-1) != mark || !isDigit(t.at(yearAt-2)) {
		return found{}
	}
	first, start := t.numberBefore(secondAt - 1)
	date := found{eitherOrder(year, first, second, mark), start, end}
	// A number before the same mark makes this the end of a longer chain.
	if t.at(start-1) == mark && isDigit(t.at(start-2)) || mark == '.' && t.isVersion(date) {
		return found{}
	}
	return date
}

// wordsAfterYear reads 2024年3月9日, its Korean form, and 2024-Mar-09.
func (t text) wordsAfterYear(year, start int) found {
	var month, end int
	switch at := start + 4; {
	case t.at(t.skipByte(at, ' ')) >= 0x80:
		monthAt := t.skip(at, "年", "년", " 年")
		month, end = t.number(t.skipSpaces(monthAt))
		if monthAt == at {
			return found{}
		}
		at, end = end, t.skip(end, "月", "월", " 月")
		if end == at {
			return found{}
		}
		end = t.skipSpaces(end)
	case t.has(at, ". ") && isDigit(t.at(at+2)): // 2024. 3. 9., as in Korea
		month, end = t.number(at + 2)
		day, last := t.number(end + 2)
		if !t.has(end, ". ") || t.at(last) != '.' || isDigit(t.at(last+1)) {
			return found{}
		}
		return found{Date(year, month, day), start, last + 1}
	case isLetter(t.at(at+1)) && t.skip(at, " ", "-", "/", ".") > at:
		end = t.skipName(at + 1)
		month = t.month(at+1, end)
		if t.at(end) != t[at] {
			return found{}
		}
		end = t.skipSpaces(end + 1)
	default:
		return found{}
	}
	day, end := t.number(end)
	if isDigit(t.at(end)) || t.at(end) == ':' {
		return found{}
	}
	return found{Date(year, month, day), start, t.skip(end, "日", "일", " 日")}
}

// basicDate reads ISO's basic form, 20240309T1015.
func (t text) basicDate(start int) found {
	if end := start + len("20240309"); t.at(end) == 'T' && t.skipDigits(end+1) >= end+len("T1015") {
		if year := t.value(start, start+4); isUsual(year) {
			return found{Date(year, t.value(start+4, start+6), t.value(start+6, end)), start, end}
		}
	}
	return found{}
}
