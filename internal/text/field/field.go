// Package field finds one delimited field of a line.
package field

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/beamtally/beamtally/fault"
)

// A Selector picks a field, counted from 1. Fields lie between delimiters, with CSV's quoting.
type Selector struct {
	number    int
	delimiter []byte
}

// New returns a selector for a field. One without a delimiter must not be used.
func New(number int, delimiter string) (Selector, error) {
	if utf8.RuneCountInString(delimiter) > 1 || strings.ContainsAny(delimiter, "\"\r\n") {
		return Selector{}, fault.Params("a delimiter must be one character, and no quote or line end, not %q", delimiter)
	}
	return Selector{number, []byte(delimiter)}, nil
}

// Find returns where the field is, quotes included, and whether line has it. An
// empty line has no fields.
func (s Selector) Find(line []byte) (start, end int, ok bool) {
	for left := s.number; ; left-- {
		end = start + s.quotedLength(line[start:])
		next := bytes.Index(line[end:], s.delimiter)
		if next < 0 {
			return start, len(line), left == 1 && len(line) > 0
		}
		end += next
		if left == 1 {
			return start, end, true
		}
		start = end + len(s.delimiter)
	}
}

// quotedLength returns how far the quoted text at the start of a field reaches. It
// is 0 if there is none, and a quote that is never closed is ordinary text.
func (s Selector) quotedLength(text []byte) int {
	at := 0
	for at < len(text) && text[at] == ' ' && s.delimiter[0] != ' ' { // as in `a, "b, c"`
		at++
	}
	for at < len(text) && text[at] == '"' { // a doubled quote closes and opens again
		length := bytes.IndexByte(text[at+1:], '"')
		if length < 0 {
			return 0
		}
		at += length + 2
		if at == len(text) || text[at] != '"' {
			return at
		}
	}
	return 0
}

// Value returns a field that Find found, without its quoting. It may use buffer.
func (s Selector) Value(raw []byte, buffer *[]byte) []byte {
	end := s.quotedLength(raw)
	if end == 0 {
		return raw
	}
	open := bytes.IndexByte(raw, '"')
	value := (*buffer)[:0]
	value = append(value, raw[:open]...)
	for i := open + 1; i < end-1; i++ {
		value = append(value, raw[i])
		if raw[i] == '"' {
			i++
		}
	}
	value = append(value, raw[end:]...)
	*buffer = value
	return value
}
