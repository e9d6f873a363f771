package datetext

import (
	"bytes"
	"encoding/binary"
)

// FindInValue is Find for the whole value of a field. It is faster, since it remembers what the dates that
// values start with have meant, in any spelling.
func (f *Finder) FindInValue(value []byte) Stamp {
	t := text(value)
	if stamp := f.Recall(value); stamp != 0 {
		return stamp
	}
	if f.Pattern != nil {
		return f.matchInValue(t)
	}
	date := f.firstInValue(t)
	stamp := f.findFrom(t, date, len(t))
	f.rememberZone(t, date, stamp)
	return stamp
}

// rememberZone takes a value, its first date, and all that has been found in it.
func (f *Finder) rememberZone(t text, date found, stamp Stamp) {
	if !f.Clock || !date.isJustDate(isoDateSize) {
		return
	}
	clock, zone, hasISOTime := cutISOTime(t)
	if bits := stamp ^ (date.stamp | clock); hasISOTime && bits == Stamp(0).in(stamp.Zone()) {
		f.zone.known, f.zone.text, f.zone.bits = true, append(f.zone.text[:0], zone...), bits
	}
}

// Recall returns what FindInValue would, if what that has remembered is enough. Otherwise it returns 0.
func (f *Finder) Recall(value []byte) Stamp {
	if f.dates == nil || f.Pattern != nil && (f.Clock || len(f.Pattern.rest) > 0) {
		return 0
	}
	t := text(value)
	clock, zone, hasISOTime := cutISOTime(t)
	size := isoDateSize
	switch {
	case !hasISOTime:
		if size = t.sizeBeforeClock(); f.Clock {
			clock = t[size:].bareClock()
		}
	case f.zone.known && (len(zone)+len(f.zone.text) == 0 || bytes.Equal(zone, f.zone.text)):
		clock |= f.zone.bits
	default:
		clock = 0
	}
	if f.Clock && clock == 0 || !canRemember(size) || cap(t) < spellingSize {
		return 0
	}
	key := spellingOfDate((*[spellingSize]byte)(t[:spellingSize]), size)
	switch known := f.dates.slot(key); {
	case known.spelling != key:
		return 0
	case f.Clock:
		return known.stamp | clock
	default:
		return known.stamp & dayBits
	}
}

// recentZone is what last stood after the seconds of a value, and what that meant.
type recentZone struct {
	known bool
	text  []byte
	bits  Stamp
}

// knownDates covers ten years of days with few collisions.
type knownDates [1 << 13]knownDate

type knownDate struct {
	// spelling holds all of the date's bytes, and their number in its last.
	spelling
	stamp Stamp
}

const spellingSize = 16

func canRemember(size int) bool { return size > 0 && size < spellingSize }

// spellingOfDate reads beyond the date, which is faster than two calls of [text.eight].
func spellingOfDate(start *[spellingSize]byte, size int) spelling {
	head, tail := binary.LittleEndian.Uint64(start[:]), binary.LittleEndian.Uint64(start[8:])
	return spelling{head & (1<<uint(8*size) - 1), tail&(1<<uint(8*max(size-8, 0))-1) | uint64(size)<<56}
}

func (k *knownDates) slot(s spelling) *knownDate { return &k[int(s.slot())%len(k)] }

// firstInValue returns the first date of a value. One that takes just the bytes before the value's time of day, or
// its end, depends on nothing after them, so it is remembered by them.
func (f *Finder) firstInValue(t text) found {
	known, key, size := f.placeOf(t)
	if known != nil && known.spelling == key {
		return found{known.stamp, 0, size}
	}
	date := f.first(t, 0)
	if known != nil && date.isJustDate(size) {
		*known = knownDate{key, date.stamp}
	}
	return date
}

// matchInValue is the same for a pattern. What follows a day that ends in a number cannot change it.
func (f *Finder) matchInValue(t text) Stamp {
	p := f.Pattern
	if p.day == nil || p.day[len(p.day)-1].width() == 0 {
		return f.Find(t, len(t))
	}
	known, key, size := f.placeOf(t)
	if known == nil {
		return f.Find(t, len(t))
	}
	if known.spelling != key {
		day, end := p.matchDay(t, 0)
		if end != size {
			return f.Find(t, len(t))
		}
		*known = knownDate{key, day}
	}
	if stamp := p.matchRest(t, size, known.stamp, f.Clock); stamp != 0 {
		return stamp
	}
	return f.Find(t, len(t))
}

// placeOf returns where the date that takes a value's first size bytes would be remembered, or nil.
func (f *Finder) placeOf(t text) (known *knownDate, key spelling, size int) {
	size = isoDateSize
	if _, _, hasISOTime := cutISOTime(t); !hasISOTime {
		size = t.sizeBeforeClock()
	}
	if !canRemember(size) || cap(t) < spellingSize {
		return nil, key, size
	}
	if f.dates == nil {
		f.dates = new(knownDates)
	}
	key = spellingOfDate((*[spellingSize]byte)(t[:spellingSize]), size)
	return f.dates.slot(key), key, size
}

// isJustDate reports whether d is a date without a time that takes a text's first bytes.
func (d found) isJustDate(size int) bool {
	return d.stamp != 0 && d.start == 0 && d.end == size && !d.stamp.HasTime()
}

// sizeBeforeClock returns how much comes before the space or T that leads a time of day. That is all of a text
// without a colon, and 0 for any other.
func (t text) sizeBeforeClock() int {
	colon := bytes.IndexByte(t, ':')
	if colon < 0 {
		return len(t)
	}
	lead := colon - 2 - oneIf(isDigit(t.at(colon-2)))
	if c := t.at(lead); c != ' ' && c != 'T' || !isDigit(t.at(colon-1)) {
		return 0
	}
	return lead
}

// bareClock reads the rest of a value after sizeBeforeClock, if that is only a time like 9:05 or 09:05:30 PM.
func (t text) bareClock() (clock Stamp) {
	if len(t) < len(" 9:05") {
		return 0
	}
	hour, size := leadingNumber(t.eight(1))
	rest := t[min(int(size)+len(" :"), len(t)):]
	if len(rest) < 2 || !isDigit(rest[0]) || !isDigit(rest[1]) {
		return 0
	}
	minute, rest := int(rest[0]-'0')*10+int(rest[1]-'0'), rest[2:]
	if len(rest) >= len(":30") && rest[0] == ':' && isDigit(rest[1]) && isDigit(rest[2]) {
		rest = rest[len(":30"):]
	}
	if len(rest) == len(" PM") && rest[0] == ' ' && rest[2]|0x20 == 'm' && hour <= 12 {
		// No branch, since the half cannot be predicted.
		isAM, isPM := oneIf(rest[1]|0x20 == 'a'), oneIf(rest[1]|0x20 == 'p')
		hour, rest = hour%12+12*isPM, rest[len(" PM")*(isAM+isPM):]
	}
	if len(rest) > 0 || hour > 23 || minute > 59 {
		return 0
	}
	return clock.At(hour, minute)
}

const isoDateSize = len("2024-03-09")

// cutISOTime reads the time in a value like 2024-03-09T10:30:00.5+01:00, whatever its first ten bytes are. It
// refuses a zone that is a name other than UTC, since its offset may depend on the date.
func cutISOTime(t text) (clock Stamp, zone []byte, ok bool) {
	end := isoDateSize + len("T10:30:00")
	if len(t) < end {
		return 0, nil, false
	}
	if clock = fullClock(t[isoDateSize+1:]); clock == 0 || t[isoDateSize] != 'T' && t[isoDateSize] != ' ' {
		return 0, nil, false
	}
	if t.at(end) == '.' && isDigit(t.at(end+1)) {
		end = t.skipDigits(end + 1)
	}
	zone = t[end:]
	ok = len(zone) == 0 || string(zone) == "Z" || string(zone) == " UTC" || len(zone) <= len("+01:00") && (zone[0] == '+' || zone[0] == '-')
	return clock, zone, ok
}
