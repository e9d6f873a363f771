package datetext

import "bytes"

// afterSource returns a line's own date where a tool has put the line's source before it, and the first date may be
// another. These are grep's "app-2024-03-09.log:", Compose's "api-1  | " and kubectl's "[pod/api/web] ".
func (f *Finder) afterSource(t text, first found) found {
	if start := t.skipFileName(first); start > 0 {
		own := f.afterFileName(t[start:]).after(start)
		own.stamp = own.stamp.near(first.stamp)
		return own
	}
	word := bytes.IndexByte(t, ' ')
	if word <= 0 {
		return found{}
	}
	start := t.skipSpaces(word)
	if t.has(start, "| ") {
		start += len("| ")
	} else if !t.has(0, "[pod/") {
		return found{}
	}
	switch rest := t[start:]; {
	case rest.at(0) == '{':
		return f.inObject(rest).after(start)
	case bytes.IndexByte(rest, '|') < 0: // or this is a row of a table
		return rest.opening().after(start)
	}
	return found{}
}

// skipFileName returns where a line goes on after a file's name that has a date, and the line's number. Otherwise it returns 0.
func (t text) skipFileName(date found) int {
	if c := t.at(date.end); date.stamp == 0 || c <= ' ' || c == 'T' || bytes.IndexByte(t[:date.end], ' ') >= 0 {
		return 0
	}
	end := date.end
	for end < len(t) && t[end] != ':' && t[end] > ' ' && !t.startsCell(end+1) {
		end++
	}
	if t.at(end) != ':' || t.at(end+1) == ' ' || t.hasTime(date) {
		return 0
	}
	if number := t.skipDigits(end + 1); t.at(number) == ':' && number > end+1 {
		end = number
	}
	return end + 1
}

// afterFileName returns the date of a line only if that is surely a better one than the name's.
func (f *Finder) afterFileName(t text) found {
	if t.at(0) == '{' {
		return f.inObject(t)
	}
	if own := t.opening(); own.stamp != 0 {
		return own
	}
	first := f.first(t, 0)
	if first.stamp != 0 && t.hasTime(first) && f.isLeading(t, first) {
		return first
	}
	return f.keyed(t, first)
}

// near gives a stamp without a year the one that puts it closest to another.
func (s Stamp) near(other Stamp) Stamp {
	if s == 0 || s.Year() != 0 || s.NeedsOrder() || other.NeedsOrder() {
		return s
	}
	const halfYear = 6
	ahead := s.Month() - other.Month()
	return s.InYear(other.Year() - oneIf(ahead > halfYear) + oneIf(ahead < -halfYear))
}

// inObject returns the time of a JSON object, if its key comes before any nested object.
func (f *Finder) inObject(t text) found {
	end := len(t)
	if nested := bytes.IndexByte(t[1:], '{'); nested >= 0 {
		end = 1 + nested
	}
	for at := 0; ; {
		ahead := bytes.Index(t[at:end], []byte(`":`))
		if ahead < 0 {
			return found{}
		}
		key := t[at : at+ahead]
		at += ahead + len(`":`)
		if !IsTimeKey(key[bytes.LastIndexByte(key, '"')+1:]) {
			continue
		}
		if date := f.valueOfKey(t, t.skipByte(t.skipSpaces(at), '"')); date.stamp != 0 {
			return date
		}
	}
}

// after returns the date as it stands in a text that has so many more bytes before it.
func (d found) after(size int) found { return found{d.stamp, d.start + size, d.end + size} }
