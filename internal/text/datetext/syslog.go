package datetext

import (
	"bytes"
	"cmp"
	"slices"
)

// aroundClock reads the dates of syslog and ctime, by their time of day.
func (f *Finder) aroundClock(t text, at int) found {
	date := found{stamp: f.beforeClock.stamp, start: at - f.beforeClock.lead}
	if !f.beforeClock.repeats(t, at) {
		if t.spacesBefore(at) == at {
			return found{}
		}
		month, day, start := t.monthAndDayBefore(at)
		date = found{stamp: Date(0, month, day), start: start}
		if date.stamp == 0 || t.hasEverydayWord(start, at) {
			return found{}
		}
		// After a space, a number further back can make the day a year.
		if before := t.at(start - 1); before != ' ' && endsSearch(before) {
			f.beforeClock.remember(t, date.stamp, start, at, at)
		}
	}
	clock, end := t.clock(at, cmp.Or(date.stamp.InYear(f.Year), date.stamp))
	if clock == 0 {
		return found{}
	}
	year, end := t.trailingYear(date.start, end, clock)
	if year == 0 {
		date = found{date.stamp | clock, date.start, end}
		f.rememberMinute(t, date, at)
		return date
	}
	if clock.Zone() == NoZone { // as git writes it
		zone, _ := t.zone(end, false, date.stamp.InYear(year)|clock)
		clock |= zone
	}
	return found{(date.stamp | clock).InYear(year), date.start, end}
}

// rememberMinute keeps a date that starts the line, if its clock is like 15:16:01.
func (f *Finder) rememberMinute(t text, date found, clockAt int) {
	seconds := clockAt + len("15:16:")
	if date.start == 0 && date.end == seconds+2 && t[seconds-1] == ':' && t.endsSyslogTime(seconds) {
		f.minute.remember(t, date.stamp, 0, 0, seconds)
	}
}

// endsSyslogTime reports whether two digits at at are followed by a word, and so by
// no zone or year.
func (t text) endsSyslogTime(at int) bool {
	return t.wordFollows(at+2) && isDigit(t[at]) && isDigit(t[at+1])
}

// monthAndDayBefore reads "Jun 14 " or "14 Jun " before end.
func (t text) monthAndDayBefore(end int) (month, day, start int) {
	end = t.gapBefore(end)
	day, start = t.dayBefore(end)
	if day == 0 {
		month, start = t.monthBefore(end)
		day, start = t.dayBefore(t.gapBefore(start))
		return month, day, start
	}
	if t.spacesBefore(start) == start {
		return 0, 0, 0
	}
	month, start = t.monthBefore(t.gapBefore(start))
	// In "9 Mar 24 10:00" the second number may be a year, so it is not guessed.
	if other, at := t.numberBefore(start - 1); t.at(start-1) == ' ' && Date(0, month, other) != 0 && (at == 0 || t[at-1] == ' ') {
		return 0, 0, 0
	}
	return month, day, start
}

func (t text) hasEverydayWord(start, end int) bool {
	for word := range bytes.FieldsSeq(t[start:end]) {
		if word[0] >= 'a' && slices.Contains(everydayWords, string(word)) {
			return true
		}
	}
	return false
}

// trailingYear reads the year that ctime puts after the time, which ends at at. In a syslog a host or
// a message follows there. So unless there is a weekday or a zone too, no word may follow the year.
func (t text) trailingYear(dateStart, at int, clock Stamp) (year, end int) {
	const first, last = 1900, 2199
	start := t.skipSpaces(at)
	year, end = t.year(start), start+4
	next := t.at(end)
	isPartOfName := isLetter(next) || next == '_' || (next-'-' <= '/'-'-' || next == ':') && (isDigit(t.at(end+1)) || isLetter(t.at(end+1)) || t.at(end+1) == ':')
	if start == at || year < first || year > last || isPartOfName {
		return 0, at
	}
	before := t.gapBefore(dateStart)
	_, weekday := t.monthBefore(before)
	if next == ' ' && isLetter(t.at(end+1)) && clock.Zone() == NoZone && !clock.IsUnclear() && !isWeekday(t[weekday:before]) {
		return 0, at
	}
	return year, end
}
