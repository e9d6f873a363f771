package partfile

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/text/field"
)

// lineFormat is a line as: start, the escaped key, middle, the count, end.
type lineFormat struct {
	header             string
	start, middle, end string
	escape             func(dst, key []byte) []byte
	counts             bool
	// repeat writes a key as often as it was counted.
	repeat bool
}

func newLineFormat(p Params, repeat bool) lineFormat {
	f := lineFormat{counts: !p.KeysOnly && !repeat, repeat: repeat}
	ifCounts := func(text string) string {
		if f.counts {
			return text
		}
		return ""
	}
	switch p.Format {
	case CSV:
		f.header = string(appendCSV(nil, []byte(p.KeyName))) + ifCounts(",count") + "\n"
		f.escape, f.middle = appendCSV, ifCounts(",")
	case JSON:
		f.start = "{" + string(appendJSON(nil, []byte(p.KeyName))) + ":"
		f.escape, f.middle, f.end = appendJSON, ifCounts(`,"count":`), "}"
	case TSV:
		if f.counts || p.TrailingSeparator {
			f.middle = p.Separator
		}
	}
	return f
}

// render writes the lines of a range of keys, and returns their number.
func (f *lineFormat) render(records *engine.Records, out *engine.Output) (lines int64) {
	for records.Next() {
		times := int64(1)
		if f.repeat {
			times = records.Count
		}
		for ; times > 0; times-- {
			out.Bytes = f.appendLine(out.Bytes, records.Text(), records.Count)
			if lines++; !out.Proceed() {
				return lines
			}
		}
	}
	return lines
}

func (f *lineFormat) appendLine(line, key []byte, count int64) []byte {
	if f.escape == nil {
		line = engine.AppendBytes(line, key)
	} else {
		line = f.escape(append(line, f.start...), key)
	}
	for i := range len(f.middle) { // mostly one byte, which a copy would be slow for
		line = append(line, f.middle[i])
	}
	if f.counts && uint64(count) < 10 {
		line = append(line, '0'+byte(count))
	} else if f.counts {
		line = strconv.AppendInt(line, count, 10)
	}
	if f.end != "" {
		line = append(line, f.end...)
	}
	return append(line, '\n')
}

func appendCSV(dst, cell []byte) []byte {
	// Other delimiters are quoted too: a spreadsheet that splits at them could
	// otherwise find a formula in the middle of a cell.
	quoted := len(cell) == 0 || bytes.ContainsAny(cell, "\",;\t\r\n")
	if quoted {
		dst = append(dst, '"')
	}
	if field.IsFormula(cell) {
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

// appendJSON is not encoding/json's, which would turn invalid bytes into U+FFFD.
func appendJSON(dst, text []byte) []byte {
	const loneSurrogate = 0xdc00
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
