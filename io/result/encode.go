package result

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/text/columns"
)

// An Encoder writes rows. It is safe for concurrent use.
type Encoder struct {
	// A row is each column after its lead, then middle, the count, and end.
	leads       []string
	middle, end string
	counts      bool
	// escape is nil where the key is written as it is.
	escape func(dst, cell []byte) []byte
}

// NewEncoder returns the encoder of a layout.
func NewEncoder(l Layout) *Encoder {
	e := &Encoder{counts: l.Counts}
	first, between := "", l.Separator
	switch l.Format {
	case CSV:
		e.escape, between, e.middle = appendCSV, ",", ","
	case JSON:
		e.escape, first, between, e.middle, e.end = appendJSON, "{", ",", `,"`+countColumn+`":`, "}"
	case TSV:
		e.middle = l.Separator
		if l.Escaped {
			e.escape = appendTSV
		}
	}
	if !l.Counts && (l.Format != TSV || !l.TrailingSeparator) {
		e.middle = ""
	}
	for _, column := range l.Columns {
		if l.Format == JSON {
			first += string(appendJSON(nil, []byte(column))) + ":"
		}
		e.leads, first = append(e.leads, first), between
	}
	return e
}

// Append appends the row of a key, with its line end.
func (e *Encoder) Append(row, key []byte, count int64) []byte {
	if e.escape == nil {
		row = engine.AppendBytes(row, key)
	} else {
		row = e.appendColumns(row, key)
	}
	for i := range len(e.middle) { // mostly one byte, which a copy would be slow for
		row = append(row, e.middle[i])
	}
	if e.counts && uint64(count) < 10 {
		row = append(row, '0'+byte(count))
	} else if e.counts {
		row = strconv.AppendInt(row, count, 10)
	}
	if e.end != "" {
		row = append(row, e.end...)
	}
	return append(row, '\n')
}

func (e *Encoder) appendColumns(row, key []byte) []byte {
	last := len(e.leads) - 1
	for _, lead := range e.leads[:last] {
		var value []byte
		value, key = columns.Cut(key)
		row = e.escape(append(row, lead...), value)
	}
	return e.escape(append(row, e.leads[last]...), key)
}

// In escaped TSV, each of these bytes is a backslash and the letter at its index.
const tsvSpecials, tsvLetters = "\t\n\r\\", `tnr\`

func appendTSV(dst, cell []byte) []byte {
	for {
		at := bytes.IndexAny(cell, tsvSpecials)
		if at < 0 {
			return append(dst, cell...)
		}
		dst = append(append(dst, cell[:at]...), '\\', tsvLetters[strings.IndexByte(tsvSpecials, cell[at])])
		cell = cell[at+1:]
	}
}

// looksLikeFormula also holds behind apostrophes, so that a reader can always tell which one
// was added.
func looksLikeFormula(cell []byte) bool {
	visible := bytes.TrimLeft(bytes.TrimLeft(cell, "'"), " ")
	return len(visible) > 0 && strings.IndexByte("=+-@\t\r", visible[0]) >= 0
}

// isSignedNumber reports whether cell is like -5 or +0.25.
func isSignedNumber(cell []byte) bool {
	whole, fraction, _ := bytes.Cut(cell[1:], []byte("."))
	const digits = "0123456789"
	return (cell[0] == '-' || cell[0] == '+') && len(whole)+len(fraction) > 0 &&
		len(bytes.Trim(whole, digits))+len(bytes.Trim(fraction, digits)) == 0
}

func appendCSV(dst, cell []byte) []byte {
	// Other delimiters are quoted too: a spreadsheet that splits at them could
	// otherwise find a formula in the middle of a cell.
	quoted := len(cell) == 0 || bytes.ContainsAny(cell, "\",;\t\r\n")
	if quoted {
		dst = append(dst, '"')
	}
	if looksLikeFormula(cell) && !isSignedNumber(cell) {
		dst = append(dst, '\'')
	}
	if !quoted {
		return append(dst, cell...)
	}
	for _, c := range cell {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// loneSurrogate plus an invalid byte is how JSON holds that byte.
const loneSurrogate = 0xdc00

// appendJSON is not encoding/json's, which would turn invalid bytes into U+FFFD.
func appendJSON(dst, text []byte) []byte {
	dst = append(dst, '"')
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', text[0])
		case r == '\t':
			dst = append(dst, `\t`...)
		case r < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, r)
		case r == utf8.RuneError && size == 1:
			dst = fmt.Appendf(dst, `\u%04x`, loneSurrogate+int(text[0]))
		case size == 1:
			dst = append(dst, text[0])
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return append(dst, '"')
}
