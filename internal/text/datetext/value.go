package datetext

import (
	"bytes"
	"encoding/binary"
)

// FindWhole returns the date that is all of a value, but for a weekday, a time and a zone, or else 0.
func (f *Finder) FindWhole(value []byte) Stamp {
	const longest = 64
	if len(value) > longest {
		return 0
	}
	if f.Pattern != nil {
		return f.Find(value, 1)
	}
	t := text(bytes.TrimSpace(value))
	if stamp := f.Recall(t); stamp.HasTime() {
		return stamp
	}
	date := f.firstInValue(t)
	if date.stamp == 0 {
		date = t.opening()
	}
	if date.stamp == 0 || date.start > 0 && !isWeekday(bytes.Trim(t[:date.start], "[., ")) && t[date.start-1] != '[' {
		return 0
	}
	rest := t[min(max(date.end, date.start), len(t)):]
	if len(rest) > 1 && !date.stamp.HasTime() && !t.withClock(date, 0).HasTime() || countWords(rest) > 2 {
		return 0
	}
	stamp := f.finish(t, date, len(t))
	f.rememberZone(t, date, stamp)
	return stamp
}

// countWords counts the words in lower case, of which a time and its zone have few.
func countWords(t text) (words int) {
	for i := range t {
		words += oneIf(t.at(i-1) == ' ' && t[i]-'a' <= 'z'-'a')
	}
	return words
}

// Epoch returns the time of a value that is only a number of seconds since 1970, with any fraction,
// or of milli-, micro- or nanoseconds. Otherwise it returns 0.
func (f *Finder) Epoch(value []byte) Stamp {
	if epoch := text(value).epochAt(0); epoch.end == len(value) {
		return f.finish(value, epoch, 1)
	}
	return 0
}

// BareEpoch is a faster [Finder.Epoch] for a value of just 10, 13, 16 or 19 digits, or of 10 and a fraction. It returns 0
// for any other. Nothing else could read those, since packed dates have 8, 14 or 17.
func (f *Finder) BareEpoch(value []byte) Stamp {
	const sizes, minutesPerDay = 1<<10 | 1<<13 | 1<<16 | 1<<19, 24 * 60
	if t := text(value); t.at(10) == '.' && t.skipFraction(10) == len(t) {
		value = value[:10]
	}
	if uint32(sizes)>>uint(len(value))&1 == 0 || f.Pattern != nil {
		return 0
	}
	first, last := binary.LittleEndian.Uint64(value), len(value)-8
	if notDigits(first)|notDigits(binary.LittleEndian.Uint64(value[min(8, last):]))|notDigits(binary.LittleEndian.Uint64(value[last:])) != 0 {
		return 0
	}
	minutes := (valueOfEight(first)*100 + uint64(text(value).value(8, 10))) / 60
	if f.epochDays == nil {
		f.epochDays = new(epochDays)
	}
	day, minute := minutes/minutesPerDay+1, int(minutes%minutesPerDay)
	known := &f.epochDays[day%uint64(len(f.epochDays))]
	if known.day != day {
		known.day, known.stamp = day, f.Epoch(value)&^(1<<dayShift-1)
	}
	if !f.Clock || known.stamp == 0 {
		return known.stamp
	}
	return known.stamp.At(minute/60, minute%60)
}

// epochDays holds the stamps of some days at midnight. They are counted from 1.
type epochDays [1 << 11]struct {
	day   uint64
	stamp Stamp
}

// notDigits is 0 for eight digits.
func notDigits(word uint64) uint64 {
	word ^= 0x3030303030303030
	return (word | (word + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0
}

// valueOfEight returns the number in eight digits, the first of which is the low byte.
func valueOfEight(word uint64) uint64 {
	pairs := word & 0x0f0f0f0f0f0f0f0f * (10<<8 + 1) >> 8
	fours := pairs & 0x00ff00ff00ff00ff * (100<<16 + 1) >> 16
	return fours & 0x0000ffff0000ffff * (10000<<32 + 1) >> 32
}
