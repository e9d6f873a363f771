package jsonl

import (
	"bytes"
	"slices"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// nameBefore returns the string that text ends with.
func nameBefore(text []byte) []byte {
	text = bytes.TrimSuffix(bytes.TrimRight(text, " \t\r\n"), []byte{'"'})
	open := bytes.LastIndexByte(text, '"')
	for open > 0 && text[open-1] == '\\' {
		open = bytes.LastIndexByte(text[:open], '"')
	}
	if bytes.IndexByte(text[open+1:], '\\') < 0 {
		return text[open+1:]
	}
	return AppendDecoded(nil, text[open+1:])
}

// null stands in found for a field that is there, but has no value.
var null = scan.Span{Start: 2, End: 1}

// valueAt returns the span of a value. One that is damaged is missing, and the walk fails there.
func (w *walker) valueAt(start int) scan.Span {
	if byteAt(w.text, start) == '"' {
		value, _ := w.stringAt(start)
		return value
	}
	switch end := skipValue(w.text, start); {
	case end > len(w.text) || end == start:
		return record.Missing
	case string(w.text[start:end]) == "null":
		return null
	default:
		return record.SpanOf(start, end)
	}
}

// stringAt returns the value of a string, and its end. One that has escapes is put after the batch's text.
func (w *walker) stringAt(open int) (value scan.Span, end int) {
	text, from := w.text, open+1
	stop := w.nextStop(from)
	if stop < len(text) && text[stop] == '"' {
		return record.SpanOf(from, stop), stop + 1
	}
	out := w.batch.Text
	size := len(out)
	for stop < len(text) {
		out, from = unescaped.AppendDecoded(out, text, w.stops, from)
		stop = w.nextStop(from)
		if stop >= len(text) {
			break
		}
		out = slices.Grow(append(out, text[from:stop]...), scan.DecodingRoom)
		if text[stop] == '"' {
			w.batch.Text = out
			return w.batch.Since(size), stop + 1
		}
		var width int
		out, width = appendEscape(out, text[stop:])
		from = stop + width
	}
	return record.Missing, len(text)
}

// holdsOthers reports whether a value that has been found is an array or an object.
func (w *walker) holdsOthers(value scan.Span) bool {
	return value.Start < value.End && byteAt(w.text, int(value.Start))|0x20 == '{' && w.text[value.Start-1] != '"'
}

// addValues adds those of a text that has been walked to the batch.
func (w *walker) addValues(at, end int) {
	b := w.batch
	for text := w.text[:end]; at < end; {
		start := at
		switch c := text[at]; {
		case c == '"':
			var value scan.Span
			value, at = w.stringAt(start)
			if byteAt(text, skipSpace(text, at)) != ':' {
				b.Values = append(b.Values, value)
			}
		case c == ',' || c == ':' || c|0x20 == '{' || c|0x20 == '}' || isSpace(c):
			at++
		default:
			at = skipScalar(text, at)
			if string(text[start:at]) != "null" {
				b.Values = append(b.Values, record.SpanOf(start, at))
			}
		}
	}
}
