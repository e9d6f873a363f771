package datetext

// aroundClock reads the dates of syslog and ctime, by their time of day.
func (f *Finder) aroundClock(t text, at int) found {
	date := found{stamp: f.beforeClock.stamp, start: at - f.beforeClock.lead}
	if !f.beforeClock.repeats(t, at) {
		if t.spacesBefore(at) == at {
			return found{}
		}
		month, day, start := t.monthAndDayBefore(at)
		if date = (found{stamp: Date(0, month, day), start: start}); date.stamp == 0 {
			return found{}
		}
		// After a space, a number further back can make the day a year.
		if before := t.at(start - 1); before != ' ' && endsSearch(before) {
			f.beforeClock.remember(t, date.stamp, start, at, at)
		}
	}
	clock, end := t.clock(at)
	if clock == 0 {
		return found{}
	}
	year, end := t.trailingYear(end)
	if year == 0 {
		date = found{date.stamp | clock, date.start, end}
		f.rememberMinute(t, date, at)
		return date
	}
	if clock.Zone() == NoZone { // as git writes it
		zone, _ := t.zone(end, false)
		clock = clock.in(zone)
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
	if day, start = t.dayBefore(end); day == 0 {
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

// trailingYear reads the year that ctime puts last, perhaps after a zone's name.
func (t text) trailingYear(at int) (year, end int) {
	const first, last, longestZone = 1900, 2199, 5
	if t.wordFollows(at) {
		return 0, at
	}
	start := t.skipSpaces(at)
	if name := t.skipLetters(start); name-start <= longestZone && t.at(name-1) == 'T' && t.at(name) == ' ' {
		start = t.skipSpaces(name)
	}
	year, end = t.year(start), start+4
	if next := t.at(end); start == at || year < first || year > last || isLetter(next) || next-'-' <= '/'-'-' && isDigit(t.at(end+1)) {
		return 0, at
	}
	return year, end
}
