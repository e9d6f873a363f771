package datetext

import (
	"bytes"
	"time"
)

func (p *Pattern) find(t text, limit int, clock bool, last *recent) Stamp {
	for at := p.nextStart(t, 0); at < min(limit, len(t)); at = p.nextStart(t, at+1) {
		day, end := last.stamp, at+last.size-last.reach-1
		if !last.repeats(t, at) {
			if day, end = p.matchDay(t, at); end < 0 {
				continue
			}
			last.remember(t, day, at, at, end+1)
		}
		if stamp := p.matchRest(t, end, day, clock); stamp != 0 {
			return stamp
		}
	}
	return 0
}

// nextStart returns the first place from at on where a match could start, or the text's end.
func (p *Pattern) nextStart(t text, at int) int {
	if p.isAlone() && len(t) >= shortestEpoch {
		return t.nextLongNumber(at)
	}
	for from := at; p.anchor != 0; from++ {
		ahead := bytes.IndexByte(t[from:], p.anchor)
		if ahead < 0 {
			return len(t)
		}
		from += ahead
		start := from
		for isDigit(t.at(start - 1)) {
			start--
		}
		if start >= at {
			return start
		}
	}
	for ; at < len(t); at++ {
		switch c, before := t[at], t.at(at-1); {
		case p.first.directive == 0 && p.first.literal != ' ' && c != p.first.literal:
		case (p.first.width() > 0 || p.first.directive == 's') && !isDigit(c):
		case isDigit(c) && isDigit(before), p.first.directive != 0 && isLetter(c) && isLetter(before):
		case c == ' ' && before == ' ':
		default:
			return at
		}
	}
	return at
}

// isAlone reports whether the pattern is just %s, since no other step gives a day.
func (p *Pattern) isAlone() bool { return len(p.day)+len(p.rest) == 1 }

// shortestEpoch is the number of digits from 1973 on.
const shortestEpoch = 9

// nextLongNumber returns the start of the next number that is long enough for an epoch, or the text's end. It
// looks at each place from its far end, which mostly rules out all that lies before.
func (t text) nextLongNumber(at int) int {
	if isDigit(t.at(at - 1)) {
		at = t.skipDigits(at)
	}
	for at+shortestEpoch <= len(t) {
		start := at + shortestEpoch
		for start > at && isDigit(t[start-1]) {
			start--
		}
		if start == at {
			return at
		}
		at = start
	}
	return len(t)
}

// matchDay returns where the day's steps end, or -1.
func (p *Pattern) matchDay(t text, at int) (day Stamp, end int) {
	var r reading
	if end = r.readAll(t, at, p.day, false); end < 0 || p.day == nil {
		return 0, end
	}
	if day = r.stamp(); day == 0 {
		return 0, -1
	}
	return day, end
}

// matchRest goes on where matchDay has ended.
func (p *Pattern) matchRest(t text, at int, day Stamp, clock bool) Stamp {
	r := reading{year: day.Year(), month: day.Month(), day: day.Day()}
	at = r.readAll(t, at, p.rest, p.isAlone())
	if at < 0 || isDigit(t.at(at-1)) && isDigit(t.at(at)) {
		return 0
	}
	switch {
	case !clock && day != 0:
		return day
	case !clock:
		stamp := r.stamp()
		return Date(stamp.Year(), stamp.Month(), stamp.Day())
	case r.hasTime && r.zone == 0: // an offset counts even if the pattern stops short of it
		for t.at(at) == ':' && isDigit(t.at(at+1)) {
			at = t.skipDigits(at + 1)
		}
		r.zone, _ = t.zone(t.skipFraction(at), true, r.stamp())
	}
	return r.stamp()
}

// reading is what the directives have found so far.
type reading struct {
	year, month, day, yearDay, hour, minute, half int
	hasTime, hasHalf                              bool
	// zone holds only the bits of a zone.
	zone, epoch Stamp
}

// readAll takes steps from at on, and returns where they end or -1.
func (r *reading) readAll(t text, at int, steps []step, alone bool) int {
	for i := 0; i < len(steps) && at >= 0; i++ {
		at = r.read(t, at, steps[i], alone)
	}
	return at
}

// read takes one step at at, and returns where it ends or -1.
func (r *reading) read(t text, at int, s step, alone bool) (end int) {
	var ok bool
	switch s.directive {
	case 0:
		if s.literal == ' ' {
			for end = at; t.at(end) == ' ' || t.at(end) == '\t'; {
				end++
			}
			return end
		}
		end, ok = at+1, at < len(t) && t[at] == s.literal
	case 'b':
		end = t.skipName(at)
		r.month = t.month(at, end)
		ok = r.month != 0
	case 'a':
		end = t.skipLetters(at)
		ok = end-at >= 3
	case 'f':
		end = t.skipDigits(at)
		ok = end > at
	case 'p':
		r.half, end = t.meridiem(at)
		ok, r.hasHalf = r.half >= 0, true
	case 'z':
		r.zone, end = t.zone(at, true, r.stamp())
		ok = r.zone != 0
	case 's':
		r.epoch, end = t.epoch(at, !alone)
		ok = r.epoch != 0 && (!alone || !t.isInWord(at, end))
	default:
		return r.readNumber(t, at, s)
	}
	if !ok {
		return -1
	}
	return end
}

func (r *reading) readNumber(t text, at int, s step) int {
	if t.at(at) == ' ' && s.width() == 2 && isDigit(t.at(at+1)) && !isDigit(t.at(at+2)) { // padded, as by %e
		at, s.packed = at+1, false
	}
	n, end := t.number(at) // without a branch on whether it has two digits
	if n >= noNumber {
		return -1
	}
	for ; s.width() > 2 && end < at+s.width() && isDigit(t.at(end)); end++ {
		n = 10*n + int(t[end]-'0')
	}
	if (s.packed || s.directive == 'Y' || s.directive == 'y') && end-at < s.width() {
		return -1
	}
	least, most := 0, 9999
	switch s.directive {
	case 'Y':
		r.year, least = n, 1
	case 'y':
		r.year = fullYear(n)
	case 'm':
		r.month = n
	case 'd':
		r.day = n
	case 'j':
		r.yearDay, least = n, 1
	case 'H':
		r.hour, r.hasTime, most = n, true, 23
	case 'I':
		r.hour, r.hasTime, least, most = n, true, 1, 12
	case 'M':
		r.minute, most = n, 59
	case 'S':
		most = 61
	}
	if n < least || n > most {
		return -1
	}
	return end
}

func (r *reading) stamp() Stamp {
	if r.epoch != 0 {
		return r.epoch
	}
	if r.yearDay != 0 {
		day := time.Date(r.year, time.January, r.yearDay, 0, 0, 0, 0, time.UTC)
		if day.Year() != r.year {
			return 0
		}
		r.month, r.day = int(day.Month()), day.Day()
	}
	date := Date(r.year, r.month, r.day)
	if date == 0 || !r.hasTime {
		return date
	}
	if r.hasHalf && r.hour <= 12 {
		return date.At(r.hour%12+r.half, r.minute) | r.zone
	}
	return date.At(r.hour, r.minute) | r.zone
}

// epoch reads seconds since 1970, or milli-, micro- or nanoseconds. A number too
// short to be a time after 1973 is more likely something else, unless it is all
// that there is or has been vouched for.
func (t text) epoch(at int, vouched bool) (Stamp, int) {
	const secondsDigits = 10
	end := t.skipDigits(at)
	size := end - at
	switch {
	case size == 0, size < shortestEpoch && !vouched && size != len(t):
		return 0, at
	case size > 19, size > secondsDigits && (size-secondsDigits)%3 == 1:
		return 0, at
	}
	for size > secondsDigits { // before September 2001, the seconds have nine digits
		size -= 3
	}
	return FromTime(time.Unix(int64(t.value(at, at+size)), 0).UTC()).in(utc), end
}

// isInWord reports whether a number is a piece of something like a hexadecimal ID.
func (t text) isInWord(start, end int) bool { return t.letterBefore(start) || isLetter(t.at(end)) }

// FromTime returns the stamp of what a clock shows at when, without a zone.
func FromTime(when time.Time) Stamp {
	year, month, day := when.Date()
	hour, minute, _ := when.Clock()
	return Date(year, int(month), day).At(hour, minute)
}
