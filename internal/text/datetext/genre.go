package datetext

import "bytes"

// A Genre says whether a date deep within a line counts. With the zero value it does.
type Genre uint8

const (
	anyText Genre = iota
	// In a logOrTable, a few names come before each date and time. Those may be a host's, or the first cells
	// of a row. Other rows may have longer ones, so a deep date counts if it has a time or starts a cell.
	logOrTable
	// The lines of a log begin with their date and time, and a deep date does not count.
	log
)

// GenreOf returns that of a text, from its start.
func GenreOf(head []byte) Genre {
	const enough = 200
	inLog, inAny := Finder{Clock: true, Genre: log}, Finder{Clock: true}
	var seen, leading, named, deep int
	for line := range bytes.Lines(head) {
		t := text(line)
		if hasInvisible(t) {
			t = appendVisible(nil, t)
		}
		switch own, date := inLog.Find(t, len(t)), inAny.first(t, 0); {
		case own == 0, t.skipFileName(date) > 0: // a file's name has a date for those of its lines that have none
			deep += oneIf(date.stamp != 0)
		case own.HasTime() && !t.isCommonLog(date):
			leading++
			named += oneIf(date.start > 0 && t.opening().stamp == 0 && (t.startsCell(date.start) || inLog.leadBefore(t, date) == leadOfNames))
		}
		seen++
		if seen == enough {
			break
		}
	}
	switch {
	// One event may have a long trace, but one banner does not make a log.
	case leading == 0, deep > 3*leading, leading == 1 && deep != 1:
		return anyText
	case 2*named >= leading:
		return logOrTable
	}
	return log
}

// needsLead reports whether a date counts only if it leads its line.
func (g Genre) needsLead(t text, date found) bool {
	return g == log && !t.isBracketedStamp(date) || g == logOrTable && !t.hasTime(date) && !t.startsCell(date.start)
}

// isBracketedStamp reports whether a line starts with a bracket, and a date and time open a later one. No stack
// trace looks so, but uWSGI's lines do, which stand among those of its application.
func (t text) isBracketedStamp(date found) bool {
	if t.at(0) != '[' || !isLetter(t.at(1)) {
		return false
	}
	open := bytes.LastIndexByte(t[:date.start], '[')
	before := text(bytes.TrimRight(t[open+1:date.start], ", "))
	return t.at(open-1) == ' ' && (len(before) == 0 || isWeekday(before)) && t.hasTime(date)
}

// startsCell reports whether a table's separator stands before at, or before a quote there.
func (t text) startsCell(at int) bool {
	c := t.at(at - 1 - oneIf(t.at(at-1) == '"'))
	return c == ',' || c == ';' || c == '|' || c == '\t'
}
