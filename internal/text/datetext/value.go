package datetext

import "bytes"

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
	date := f.first(t, 0)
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
	return f.finish(t, date, len(t))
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

// IsOnlyEpoch reports whether a value is digits that nothing but [Finder.Epoch] could read. Packed dates have
// 8, 14 or 17 digits, and so never the 10, 13, 16 or 19 of an epoch.
func IsOnlyEpoch(value []byte) bool {
	const seconds = len("1710000000")
	return len(value) >= seconds && (len(value)-seconds)%3 == 0 && text(value).skipDigits(0) == len(value)
}
