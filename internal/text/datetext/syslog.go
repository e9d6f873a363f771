package datetext

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/beamtally/beamtally/io/record/scan"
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
		f.syslog.remember(t, date, at)
		return date
	}
	if clock.Zone() == NoZone { // as git writes it
		zone, _ := t.zone(end, false, date.stamp.InYear(year)|clock)
		clock |= zone
	}
	return found{(date.stamp | clock).InYear(year), date.start, end}
}

// recentSyslog is the day with which a line has started, as in "Jun 14 15:16:01 host".
type recentSyslog struct {
	stamp Stamp
	// The time comes after size bytes, which are those of day that mask has.
	size      int
	day, mask uint64
}

func (r *recentSyslog) remember(t text, date found, clockAt int) {
	if date.start != 0 || clockAt > 8 {
		return
	}
	mask := uint64(1)<<(8*clockAt) - 1
	*r = recentSyslog{date.stamp & dayBits, clockAt, t.eight(0) & mask, mask}
}

// recall returns the stamp of a line that starts with that day and a time, or 0. A word must follow, and so no zone or year.
func (r *recentSyslog) recall(t text) Stamp {
	if !t.wordFollows(r.size+len("15:16:01")) || binary.LittleEndian.Uint64(t)&r.mask != r.day {
		return 0
	}
	if clock := fullClock(t[r.size:]); clock != 0 {
		return r.stamp | clock
	}
	return 0
}

// findInSyslog is FindEach up to a line that is not of the recent day. It returns where that is.
func (f *Finder) findInSyslog(all []byte, lines []scan.Span, stamps []Stamp) int {
	wanted := dayBits
	if f.Clock {
		wanted = ^Stamp(0)
	}
	for i, line := range lines {
		if stamps[i] = f.syslog.recall(line.In(all)) & wanted; stamps[i] == 0 {
			return i
		}
	}
	return len(lines)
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
