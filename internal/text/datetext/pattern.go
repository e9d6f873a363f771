package datetext

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Pattern is a strptime pattern that can be matched within a line. It never
// starts or ends in the middle of a number.
type Pattern struct {
	steps   []step
	hasTime bool
	// isNumbers is set if a match depends on nothing but its bytes, and one on each side.
	isNumbers bool
}

// HasTime reports whether the pattern gives a time of day.
func (p *Pattern) HasTime() bool { return p.hasTime }

// step is a directive, or else one literal byte.
type step struct {
	directive, literal byte
	// packed numbers touch another, so they must have their full width.
	packed bool
}

var shorthands = strings.NewReplacer(
	"%%", "%%", "%-", "%", "%F", "%Y-%m-%d", "%D", "%m/%d/%y", "%T", "%H:%M:%S", "%R", "%H:%M", "%n", " ", "%t", " ")

// synonyms maps each directive to the one that it acts as.
var synonyms = map[byte]byte{
	'Y': 'Y', 'y': 'y', 'm': 'm', 'd': 'd', 'e': 'd', 'j': 'j', 'b': 'b', 'B': 'b', 'h': 'b', 'a': 'a', 'A': 'a',
	'H': 'H', 'k': 'H', 'I': 'I', 'l': 'I', 'M': 'M', 'S': 'S', 'f': 'f', 'p': 'p', 'z': 'z', 'Z': 'z', 's': 's',
}

// width returns the most digits that a directive reads, or 0.
func (s step) width() int {
	switch s.directive {
	case 'Y':
		return 4
	case 'j':
		return 3
	case 'y', 'm', 'd', 'H', 'I', 'M', 'S':
		return 2
	}
	return 0
}

// Compile parses a strptime pattern.
func Compile(pattern string) (*Pattern, error) {
	var steps []step
	var directives string
	for rest := shorthands.Replace(pattern); rest != ""; rest = rest[1:] {
		next := step{literal: rest[0]}
		if rest[0] == '%' {
			rest = rest[1:]
			if rest == "" {
				return nil, errors.New("it ends in %")
			}
			next.directive = synonyms[rest[0]]
			if next.directive == 0 && rest[0] != '%' {
				return nil, fmt.Errorf("%%%.1s is not supported", rest)
			}
			directives += string(next.directive)
		}
		if last := len(steps) - 1; last >= 0 && next.width() > 0 && steps[last].width() > 0 {
			next.packed, steps[last].packed = true, true
		}
		steps = append(steps, next)
	}
	has := func(oneOf string) bool { return strings.ContainsAny(directives, oneOf) }
	namesDay := has("s") || has("j") && has("Yy") || has("d") && has("mb")
	switch {
	case !namesDay:
		return nil, errors.New("it must give a day and a month, as in %d/%m/%Y, or be %s")
	case has("I") && !has("p"):
		return nil, errors.New("%I needs %p")
	}
	return &Pattern{steps, has("HIs"), strings.Trim(directives, "Yymdj\x00") == ""}, nil
}

func (p *Pattern) find(t text, limit int, clock bool, last *recent) Stamp {
	first := p.steps[0]
	for at := range min(limit, len(t)) {
		switch c, before := t[at], t.at(at-1); {
		case first.directive == 0 && first.literal != ' ' && c != first.literal:
		case (first.width() > 0 || first.directive == 's') && !isDigit(c):
		case isDigit(c) && isDigit(before), first.directive != 0 && isLetter(c) && isLetter(before):
		case c == ' ' && before == ' ':
		case last.repeats(t, at):
			return last.stamp
		default:
			stamp, end := p.match(t, at)
			if stamp == 0 {
				continue
			}
			if !clock {
				stamp = Date(stamp.Year(), stamp.Month(), stamp.Day())
			}
			if p.isNumbers {
				last.remember(t, stamp, at, at, end+1)
			}
			return stamp
		}
	}
	return 0
}

// reading is what the directives have found so far.
type reading struct {
	year, month, day, yearDay, hour, minute, half int
	hasTime, hasHalf                              bool
	// zone holds only the bits of a zone.
	zone, epoch Stamp
}

func (p *Pattern) match(t text, at int) (_ Stamp, end int) {
	var r reading
	for _, s := range p.steps {
		at = r.read(t, at, s, len(p.steps) == 1)
		if at < 0 {
			return 0, 0
		}
	}
	if isDigit(t.at(at-1)) && isDigit(t.at(at)) {
		return 0, 0
	}
	if r.hasTime && r.zone == 0 { // an offset counts even if the pattern stops short of it
		for t.at(at) == ':' && isDigit(t.at(at+1)) {
			at = t.skipDigits(at + 1)
		}
		r.zone, _ = t.zone(t.skipFraction(at), true, r.stamp())
	}
	return r.stamp(), at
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
	case size == 0, size < secondsDigits-1 && !vouched && size != len(t):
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
