package datetext

import "bytes"

// afterSource returns a line's own date where a tool has put the line's source before it, and the first date may be
// another. These are grep's "app-2024-03-09.log:", Compose's "api-1  | " and kubectl's "[pod/api/web] ".
func (f *Finder) afterSource(t text, first found) found {
	word := bytes.IndexByte(t, ' ')
	if first.stamp != 0 && (word < 0 || first.end < word) {
		return f.afterFileName(t, first)
	}
	if word <= 0 {
		return found{}
	}
	start := t.skipSpaces(word)
	if t.has(start, "| ") {
		start += len("| ")
	} else if !t.has(0, "[pod/") {
		return found{}
	}
	if t.at(start) == '{' {
		return f.inObject(t, start)
	}
	return t[start:].opening().after(start)
}

// afterFileName takes a date in a line's first word, and returns that of the line after the name's colon.
func (f *Finder) afterFileName(t text, named found) found {
	start := named.end
	for start < len(t) && t[start] != ':' && t[start] > ' ' && !t.startsCell(start+1) {
		start++
	}
	if t.at(start) != ':' || t.at(start+1) == ' ' || t.hasTime(named) {
		return found{}
	}
	start++
	if end := t.skipDigits(start); t.at(end) == ':' && end > start { // the line's number
		start = end + 1
	}
	rest := t[start:]
	own := rest.opening()
	if own.stamp == 0 {
		own = f.first(rest, 0)
		if own.stamp == 0 || !rest.hasTime(own) || !f.isLeading(rest, own) {
			return found{}
		}
	}
	return own.after(start)
}

// inObject returns the time of the JSON object at at, if its key comes before any nested object.
func (f *Finder) inObject(t text, at int) found {
	end := len(t)
	if nested := bytes.IndexByte(t[at+1:], '{'); nested >= 0 {
		end = at + 1 + nested
	}
	for {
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
