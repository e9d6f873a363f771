// Package escape writes any bytes as a value of TSV, CSV or JSON, and reads them back.
package escape

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/beamtally/beamtally/io/record/scan"
)

// In escaped TSV, each of these bytes is a backslash and the letter at its index.
const tsvSpecials, tsvLetters = "\t\n\r\\", `tnr\`

// Other delimiters are quoted too: a spreadsheet that splits at them could otherwise find a formula
// in the middle of a cell.
var specialInTSV, specialInCSV = scan.NewClasses(tsvSpecials), scan.NewClasses("\",;\t\r\n")

// AppendTSV appends a cell with a backslash for each TAB, line end and backslash.
func AppendTSV(dst, cell []byte) []byte {
	for {
		at := specialInTSV.Skip(cell)
		dst = scan.AppendBytes(dst, cell[:at])
		if at == len(cell) {
			return dst
		}
		dst, cell = append(dst, '\\', tsvLetters[strings.IndexByte(tsvSpecials, cell[at])]), cell[at+1:]
	}
}

// looksLikeFormula also holds behind apostrophes, so that a reader can always tell which one
// was added.
func looksLikeFormula(cell []byte) bool {
	if len(cell) == 0 || cell[0] > '@' || cell[0]-'0' <= 9 {
		return false
	}
	visible := bytes.TrimLeft(bytes.TrimLeft(cell, "'"), " ")
	return len(visible) > 0 && strings.IndexByte("=+-@\t\r", visible[0]) >= 0
}

// IsGuarded reports whether a cell's value starts with an apostrophe that [AppendCSV] has added.
func IsGuarded(value []byte) bool {
	return len(value) > 0 && value[0] == '\'' && looksLikeFormula(value[1:])
}

// isSignedNumber reports whether cell is like -5 or +0.25.
func isSignedNumber(cell []byte) bool {
	whole, fraction, _ := bytes.Cut(cell[1:], []byte("."))
	const digits = "0123456789"
	return (cell[0] == '-' || cell[0] == '+') && len(whole)+len(fraction) > 0 &&
		len(bytes.Trim(whole, digits))+len(bytes.Trim(fraction, digits)) == 0
}

// AppendCSV appends a cell, with an apostrophe before it if a spreadsheet would run it as a formula.
func AppendCSV(dst, cell []byte) []byte {
	quoted := len(cell) == 0 || specialInCSV.Skip(cell) < len(cell)
	if quoted {
		dst = append(dst, '"')
	}
	if looksLikeFormula(cell) && !isSignedNumber(cell) {
		dst = append(dst, '\'')
	}
	if !quoted {
		return scan.AppendBytes(dst, cell)
	}
	for {
		at := bytes.IndexByte(cell, '"')
		if at < 0 {
			return append(scan.AppendBytes(dst, cell), '"')
		}
		dst, cell = append(scan.AppendBytes(dst, cell[:at+1]), '"'), cell[at+1:]
	}
}

// specialInJSON has all beyond ASCII too, which may be invalid.
var specialInJSON = func() *scan.Classes {
	special := []byte(`"\`)
	for c := range 256 {
		if c < ' ' || c >= utf8.RuneSelf {
			special = append(special, byte(c))
		}
	}
	return scan.NewClasses(string(special))
}()

// loneSurrogate plus an invalid byte is how JSON holds that byte.
const loneSurrogate = 0xdc00

// AppendJSON appends a string. It is not encoding/json's, which would turn invalid bytes into U+FFFD.
func AppendJSON(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		plain := specialInJSON.Skip(text)
		dst, text = scan.AppendBytes(dst, text[:plain]), text[plain:]
		if len(text) == 0 {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRune(text)
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', text[0])
		case r == '\t':
			dst = append(dst, `\t`...)
		case r < ' ':
			dst = hex.AppendEncode(append(dst, `\u00`...), text[:1])
		case r == utf8.RuneError && size == 1:
			dst = hex.AppendEncode(append(dst, `\u`...), []byte{loneSurrogate >> 8, text[0]})
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
}

// CutTSV is the reverse of [AppendTSV], for the first cell of a row.
func CutTSV(row []byte, separator string, isLast bool) (value, rest []byte) {
	end := bytes.Index(row, []byte(separator))
	if isLast || end < 0 {
		end = len(row)
	}
	for i := 0; i < end; i++ {
		c := row[i]
		if c == '\\' && i+1 < end {
			if at := strings.IndexByte(tsvLetters, row[i+1]); at >= 0 {
				c, i = tsvSpecials[at], i+1
			}
		}
		value = append(value, c)
	}
	return value, row[end:]
}

// CutJSON is the reverse of [AppendJSON].
func CutJSON(row []byte) (value, rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(row, []byte{'"'})
	for ok {
		at := bytes.IndexAny(rest, `"\`)
		if at < 0 {
			break
		}
		value, rest = append(value, rest[:at]...), rest[at:]
		switch {
		case rest[0] == '"':
			return value, rest[1:], true
		case len(rest) >= len(`\u0000`) && rest[1] == 'u':
			code, err := strconv.ParseUint(string(rest[2:6]), 16, 16)
			value, rest, ok = append(value, byte(code)), rest[6:], err == nil && (code < ' ' || code>>8 == loneSurrogate>>8)
		case len(rest) >= 2 && rest[1] == 't':
			value, rest = append(value, '\t'), rest[2:]
		case len(rest) >= 2 && (rest[1] == '"' || rest[1] == '\\'):
			value, rest = append(value, rest[1]), rest[2:]
		default:
			ok = false
		}
	}
	return nil, nil, false
}
