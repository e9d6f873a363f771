package datetext

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// findCarefully is Find for a line whose first date, if it has one, may not be its own.
func (f *Finder) findCarefully(t text, date found, limit int) Stamp {
	if hasInvisible(t) {
		f.cleaned = appendVisible(f.cleaned[:0], t)
		t, limit = f.cleaned, limit+len(f.cleaned)-len(t)
		date = f.first(t, 0)
	}
	if own := t.opening(); own.stamp != 0 {
		return f.finish(t, own, limit)
	}
	if own := f.afterSource(t, date); own.stamp != 0 {
		return f.finish(t, own, limit)
	}
	if date.stamp == 0 {
		return f.finish(t, f.keyed(t, date), limit)
	}
	return f.finish(t, f.choose(t, date, limit), limit)
}

// choose returns the line's own date, given its first.
func (f *Finder) choose(t text, first found, limit int) found {
	if t.isInName(first) {
		first = f.stampAfter(t, first, limit)
	}
	// 2023.3.4 is a version if the line has another date.
	mayBeVersion := t.at(first.start+4) == '.' && !t.hasTime(first)
	mustLead := f.Genre.needsLead(t, first)
	// Leads are slow to judge, and mostly decide nothing.
	leadDecides := mustLead || mayBeVersion || bytes.IndexByte(t, '=') >= 0
	if !leadDecides || f.isLeading(t, first) {
		return first
	}
	if own := f.keyed(t, first); own.stamp != 0 || mustLead {
		return own
	}
	if mayBeVersion {
		if later := f.first(t, first.end); later.stamp != 0 && later.start < limit {
			return later
		}
	}
	return first
}

// isInName reports whether a date is part of a URL or, if it has no time, of a name such as logs-2024-03-09.
func (t text) isInName(date found) bool {
	switch t.at(date.start - 1) {
	case '/', '-', '_':
		return !t.hasTime(date) && t.skipFileName(date) == 0
	case '=':
		return bytes.IndexByte(t[bytes.LastIndexByte(t[:date.start], ' ')+1:date.start], '?') >= 0
	}
	return false
}

// stampAfter returns the first later date that starts a word and has a time, or else the given one.
func (f *Finder) stampAfter(t text, first found, limit int) found {
	for later := f.first(t, first.end); later.stamp != 0 && later.start < limit; later = f.first(t, later.end) {
		if before := t.at(later.start - 1); (before == ' ' || before == '[') && t.hasTime(later) {
			return later
		}
	}
	return first
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// isCommonLog reports whether a date stands as in a web server's log: [09/Mar/2024:10...
func (t text) isCommonLog(date found) bool { return t.at(date.start-1) == '[' && t.at(date.end) == ':' }

func isKlogLevel(c byte) bool { return c == 'I' || c == 'W' || c == 'E' || c == 'F' }

// opening reads the stamps that are dates only because a line begins with them.
func (t text) opening() found {
	start := t.skipByte(t.skipByte(0, '['), '"')
	if isKlogLevel(t.at(start)) { // klog, and glog with its year
		start++
		if end := t.skipDigits(start); end-start == len("0309") && t.hasClockAt(end) {
			return found{Date(0, t.value(start, start+2), t.value(start+2, end)), start, end}
		}
	}
	switch end := t.skipDigits(start); end - start {
	case 0:
		return found{}
	case 1, 2:
		return t.shortDate(start)
	case len("240309"):
		if t.hasClockAt(end) || t.at(end) == ' ' && t.skipDigits(end+1) == end+len(" 101500") {
			year, month, day := t.value(start, start+2), t.value(start+2, start+4), t.value(start+4, end)
			return t.packedClock(found{Date(fullYear(year), month, day), start, end}, end+1)
		}
	case len("20240309"):
		if mark := t.at(end); t.hasClockAt(end) || strings.IndexByte(" -_", mark) >= 0 && t.skipDigits(end+1) >= end+len(" 101500") {
			return t.packedClock(t.packedDate(start), end+1)
		}
	case len("20240309101500"), len("20240309101500123"):
		return t.packedClock(t.packedDate(start), start+len("20240309"))
	default:
		// Without a fraction, such a number could as well be an ID.
		if t.at(end) == '.' && isDigit(t.at(end+1)) {
			return t.epochAt(start)
		}
	}
	return found{}
}

func (t text) hasClockAt(at int) bool {
	return t.withClock(found{end: at}, 0).HasTime() && t.at(at) != 'T'
}

func (t text) packedDate(start int) found {
	year, end := t.value(start, start+4), start+len("20240309")
	if !isUsual(year) {
		return found{}
	}
	return found{Date(year, t.value(start+4, start+6), t.value(start+6, end)), start, end}
}

// packedClock adds the time at at, if that is written as 101500.
func (t text) packedClock(date found, at int) found {
	if date.stamp == 0 || t.skipDigits(at) < at+len("101500") {
		return date
	}
	clock := t.basicClock(at, date.stamp)
	if clock == 0 {
		return found{}
	}
	date.stamp |= clock
	return date
}

// shortDate reads 24/03/09, which must have a time or be all that there is.
func (t text) shortDate(start int) found {
	a, end := t.number(start)
	mark := t.at(end)
	b, end := t.number(end + 1)
	if mark-'-' > '/'-'-' || t.at(end) != mark {
		return found{}
	}
	c, last := t.number(end + 1)
	// 1.2.34 alone is a version.
	if last != end+3 || isDigit(t.at(last)) || !t.hasClockAt(last) && (last < len(t) || mark == '.' && last-start < len("09.03.24")) {
		return found{}
	}
	return found{anyOrder(a, b, c, mark), start, last}
}

// epochAt reads an epoch from 2001 on that is a word of its own.
func (t text) epochAt(start int) found {
	stamp, end := t.epoch(start, false)
	after := t.skipFraction(end)
	if end-start < len("1000000000") || stamp.Year() > maxEpochYear || isLetter(t.at(after)) || t.at(after) == '.' {
		return found{}
	}
	return found{stamp, start, after}
}

const maxEpochYear = 2100

// timeKeys are what logs call the time of a line, in key=value and in JSON.
var timeKeys = []string{
	"ts", "time", "timestamp", "@timestamp", "@t", "t", "_time", "datetime", "date", "eventtime", "event_time", "eventtimestamp",
	"__realtime_timestamp", "asctime", "time_local", "time_iso8601", "timemillis", "timeunixnano", "timegenerated", "logtime",
}

// IsTimeKey reports whether name is usual for the time of a record.
func IsTimeKey(name []byte) bool {
	return len(name) > 0 && timeKeyStarts[name[0]|0x20] && text(name).isOneOf(timeKeys)
}

var timeKeyStarts = func() (starts [256]bool) {
	for _, key := range timeKeys {
		starts[key[0]|0x20] = true
	}
	return starts
}()

// keyed reads the value of the first key that names the line's time, as in ts=1710000000.5.
func (f *Finder) keyed(t text, first found) found {
	for at := 0; ; {
		ahead := bytes.IndexByte(t[at:], '=')
		if ahead < 0 {
			return found{}
		}
		start := at + ahead
		for start > at && t[start-1] != ' ' && t[start-1] != '\t' && t[start-1] != '>' {
			start--
		}
		key := t[start : at+ahead]
		at += ahead + 1
		value := t.skipByte(at, '"')
		if t.has(at, "audit(") { // the kernel's msg=audit(1710000000.123:45)
			value += len("audit(")
		} else if !IsTimeKey(key) {
			continue
		}
		if first.stamp != 0 && first.start == value {
			return first
		}
		if date := f.valueOfKey(t, value); date.stamp != 0 {
			return date
		}
	}
}

// valueOfKey reads the epoch or the date that starts at at.
func (f *Finder) valueOfKey(t text, at int) found {
	if epoch := t.epochAt(at); epoch.stamp != 0 {
		return epoch
	}
	// Only as far as a date can reach, or a line of many keys would take quadratic time.
	const reach = 64
	date := f.first(t[:min(len(t), at+reach)], at)
	if date.start > at+len("Wednesday, ") || bytes.IndexByte(t[at:max(date.start, at)], '=') >= 0 {
		return found{}
	}
	return date
}

// The marks of direction, and other characters without width, start with this byte.
const invisibleLead = 0xe2

func hasInvisible(t text) bool {
	if bytes.IndexByte(t, '\x1b') >= 0 || len(t) > 0 && t[0] == 0 { // a crash or a rotation leaves NULs before a line
		return true
	}
	at := bytes.IndexByte(t, invisibleLead)
	return at >= 0 && bytes.ContainsFunc(t[at:], isInvisible)
}

func isInvisible(r rune) bool { return r == 0 || r >= 0x200b && unicode.Is(unicode.Cf, r) }

// appendVisible appends t without such characters, and without a terminal's colour codes.
func appendVisible(dst []byte, t text) []byte {
	for at := 0; at < len(t); {
		r, size := utf8.DecodeRune(t[at:])
		if t.has(at, "\x1b[") {
			for size = 2; isDigit(t.at(at+size)) || t.at(at+size) == ';'; {
				size++
			}
			size += oneIf(isLetter(t.at(at + size)))
		} else if r != '\x1b' && !isInvisible(r) {
			dst = append(dst, t[at:at+size]...)
		}
		at += size
	}
	return dst
}
