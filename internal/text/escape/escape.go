package result

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/io/record/scan"
)

// In escaped TSV, each of these bytes is a backslash and the letter at its index.
const tsvSpecials, tsvLetters = "\t\n\r\\", `tnr\`

// Other delimiters are quoted too: a spreadsheet that splits at them could otherwise find a formula
// in the middle of a cell.
var specialInTSV, specialInCSV = scan.NewClasses(tsvSpecials), scan.NewClasses("\",;\t\r\n")

func appendTSV(dst, cell []byte) []byte {
	for {
		at := specialInTSV.Skip(cell)
		dst = engine.AppendBytes(dst, cell[:at])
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

// isSignedNumber reports whether cell is like -5 or +0.25.
func isSignedNumber(cell []byte) bool {
	whole, fraction, _ := bytes.Cut(cell[1:], []byte("."))
	const digits = "0123456789"
	return (cell[0] == '-' || cell[0] == '+') && len(whole)+len(fraction) > 0 &&
		len(bytes.Trim(whole, digits))+len(bytes.Trim(fraction, digits)) == 0
}

func appendCSV(dst, cell []byte) []byte {
	quoted := len(cell) == 0 || specialInCSV.Skip(cell) < len(cell)
	if quoted {
		dst = append(dst, '"')
	}
	if looksLikeFormula(cell) && !isSignedNumber(cell) {
		dst = append(dst, '\'')
	}
	if !quoted {
		return engine.AppendBytes(dst, cell)
	}
	for {
		at := bytes.IndexByte(cell, '"')
		if at < 0 {
			return append(engine.AppendBytes(dst, cell), '"')
		}
		dst, cell = append(engine.AppendBytes(dst, cell[:at+1]), '"'), cell[at+1:]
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

// appendJSON is not encoding/json's, which would turn invalid bytes into U+FFFD.
func appendJSON(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		plain := specialInJSON.Skip(text)
		dst, text = engine.AppendBytes(dst, text[:plain]), text[plain:]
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
