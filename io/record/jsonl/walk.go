package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// structure is all that a walk looks at. It finds the rest from there.
var structure = scan.NewSet("\"\\{}[]\n")

// A damage is what is wrong at a position of a text.
type damage struct {
	at int
	error
}

func damaged(at int, what string) error {
	return damage{at, fault.Input("%s\nTo read the file as plain text, add textfile.Params.Format=lines", what)}
}

// A wanted field is looked for in an object: rest is its path from there.
type wanted struct {
	field int
	rest  string
}

// A level is an object or an array that is open.
type level struct {
	start int
	// The walker's wanted fields from this index on are looked for here.
	wantedFrom int
}

// A walker goes through the values of a text, for one goroutine. It checks that strings end and
// brackets match, and looks at a member only where a field may be.
type walker struct {
	fields []string
	// allValues has it fill in the batch's Values.
	allValues bool
	// oneLine is set if a value must end with its line, and commas if those part the values.
	oneLine, commas bool
	// skips, if set, reports whether the byte at which a value would start is none.
	skips func(text []byte, at int) bool

	batch  record.Batch
	text   []byte
	marks  []uint32
	levels []level
	wanted []wanted
	// found holds the fields of the value that is being walked.
	found []scan.Span
}

// walk calls end with each top-level value. Its fields and values are then in the walker.
func (w *walker) walk(text []byte, end func(start, end int) error) error {
	w.text, w.marks = text, structure.AppendMarks(w.marks[:0], text)
	for at, next := 0, 0; ; {
		for isSpace(byteAt(text, at)) || w.commas && byteAt(text, at) == ',' {
			at++
		}
		if at >= len(text) {
			return nil
		}
		if bytes.HasPrefix(text[at:], []byte("\ufeff")) { // as files that are joined have it
			at += len("\ufeff")
			continue
		}
		if w.skips != nil && w.skips(text, at) {
			at++
			continue
		}
		for next < len(w.marks) && int(w.marks[next]) < at {
			next++
		}
		w.found = append(w.found[:0], make([]scan.Span, len(w.fields))...)
		start := at
		var err error
		if c := text[at]; c == '"' || c|0x20 == '{' {
			at, next, err = w.walkValue(next)
		} else {
			at = skipScalar(text, at)
			if !json.Valid(text[start:at]) {
				return damaged(start, fmt.Sprintf("%.40q is not JSON", text[start:max(at, start+1)]))
			}
			w.addScalars(start, at)
		}
		if err == nil {
			err = end(start, at)
		}
		if err != nil {
			return err
		}
	}
}

// errCut is within the damage of a value that the text ends in.
var errCut = errors.New("the record is cut short, or a bracket or quote in it is not closed")

func cutAt(start int) error {
	return damage{start, fault.Input("%w\nTo read the file as plain text, add textfile.Params.Format=lines", errCut)}
}

// walkValue goes through the string, object or array at a mark. It returns its end, and the mark after it.
func (w *walker) walkValue(i int) (end, next int, err error) {
	text, marks := w.text, w.marks
	start, levels := int(marks[i]), w.levels[:0]
	w.wanted = w.wanted[:0]
	for field, path := range w.fields {
		w.wanted = append(w.wanted, wanted{field, path})
	}
	// The wanted fields from looking on are for the current level, and those from inner on for the
	// object that is about to open.
	looking, inner := len(w.wanted), 0
	for gap := start; i < len(marks); i++ {
		at := int(marks[i])
		if w.allValues {
			w.addScalars(gap, at)
		}
		switch c := text[at]; c {
		case '"':
			var escaped bool
			i++
			if i >= len(marks) || text[marks[i]] != '"' {
				i, escaped = w.closeString(i)
				if i < 0 {
					return 0, 0, cutAt(start)
				}
			}
			closing := int(marks[i])
			if looking < inner || w.allValues {
				w.seeString(at, closing, escaped, w.wanted[min(looking, inner):inner])
			}
			at = closing
		case '{', '[':
			if len(levels) == record.MaxDepth {
				return 0, 0, damage{at, fault.Limit("values are nested deeper than the limit of %d", record.MaxDepth)}
			}
			if c == '[' {
				w.wanted = w.wanted[:inner]
			}
			levels = append(levels, level{at, looking})
			looking, inner = inner, len(w.wanted)
		case '}', ']':
			last := levels[len(levels)-1]
			if text[last.start]+2 != c { // as is so for both kinds of bracket
				return 0, 0, damaged(at, "a bracket closes what it did not open")
			}
			levels, w.wanted = levels[:len(levels)-1], w.wanted[:looking]
			looking, inner = last.wantedFrom, looking
		case '\n':
			if w.oneLine {
				return 0, 0, cutAt(start)
			}
		default:
			return 0, 0, damaged(at, "a backslash stands outside a string")
		}
		if len(levels) == 0 {
			w.levels = levels
			return at + 1, i + 1, nil
		}
		gap = at + 1
	}
	return 0, 0, cutAt(start)
}

// closeString returns the mark of the closing quote, from the first mark within a string, or -1.
func (w *walker) closeString(i int) (closing int, escaped bool) {
	text, marks := w.text, w.marks
	for ; i < len(marks); i++ {
		switch text[marks[i]] {
		case '"':
			return i, escaped
		case '\n':
			return -1, false
		case '\\':
			escaped = true
			if i+1 < len(marks) && marks[i+1] == marks[i]+1 && text[marks[i+1]] != '\n' {
				i++
			}
		}
	}
	return -1, false
}

// seeString takes the string between two quotes, which may be a name that is looked for.
func (w *walker) seeString(open, closing int, escaped bool, here []wanted) {
	text := w.text
	colon := skipSpace(text, closing+1)
	if byteAt(text, colon) != ':' {
		if w.allValues {
			w.batch.Values = append(w.batch.Values, w.decoded(open, closing+1))
		}
		return
	}
	name := text[open+1 : closing]
	if escaped {
		name = AppendDecoded(nil, name)
	}
	for _, want := range here {
		if len(want.rest) < len(name) || len(want.rest) > len(name) && want.rest[len(name)] != '.' || want.rest[:len(name)] != string(name) {
			continue
		}
		value := skipSpace(text, colon+1)
		if len(want.rest) == len(name) {
			w.found[want.field] = w.valueAt(value)
		} else if byteAt(text, value) == '{' {
			w.wanted = append(w.wanted, wanted{want.field, want.rest[len(name)+1:]})
		}
	}
}

// null stands in found for a field that is there, but has no value.
var null = scan.Span{Start: 2, End: 1}

func (w *walker) valueAt(start int) scan.Span {
	var end int
	if byteAt(w.text, start) == '"' {
		// Nearly always the next quote ends it, and a vector search finds that.
		end = start + 2 + bytes.IndexByte(w.text[start+1:], '"')
		for end > start+1 && isEscaped(w.text, end-1) {
			next := bytes.IndexByte(w.text[end:], '"')
			if next < 0 {
				return record.Missing
			}
			end += next + 1
		}
	} else {
		end = skipValue(w.text, start)
	}
	switch {
	case end > len(w.text) || end <= start+1 && byteAt(w.text, start) == '"' || end == start:
		return record.Missing // the walk fails there
	case w.text[start] == '"':
		return w.decoded(start, end)
	case string(w.text[start:end]) == "null":
		return null
	}
	return record.SpanOf(start, end)
}

func isEscaped(text []byte, at int) bool {
	return text[at-1] == '\\' && (at-len(bytes.TrimRight(text[:at], `\`)))%2 == 1
}

// decoded returns the span of a string's value. One that has escapes is put after the batch's text.
func (w *walker) decoded(start, end int) scan.Span {
	inside := w.text[start+1 : end-1]
	if bytes.IndexByte(inside, '\\') < 0 {
		return record.SpanOf(start+1, end-1)
	}
	size := len(w.batch.Text)
	w.batch.Text = AppendDecoded(w.batch.Text, inside)
	return w.batch.Since(size)
}

// addScalars adds the numbers and truth values between two marks to the batch's Values.
func (w *walker) addScalars(at, end int) {
	for w.allValues && at < end {
		if c := w.text[at]; c == ',' || c == ':' || isSpace(c) {
			at++
			continue
		}
		start := at
		at = skipScalar(w.text[:end], at)
		if string(w.text[start:at]) != "null" {
			w.batch.Values = append(w.batch.Values, record.SpanOf(start, at))
		}
		at = max(at, start+1)
	}
}
