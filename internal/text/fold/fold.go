// Package fold removes differences of letter case.
package fold

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/transform"

	"github.com/beamtally/beamtally/io/record/scan"
)

// Folding keeps no state, so goroutines can share this.
var folder = cases.Fold()

// Append appends text to dst with Unicode's full case folding, spelled as people write it. Invalid
// UTF-8 stays as it is.
func Append(dst, text []byte) []byte {
	start := len(dst)
	if dst = append(dst, text...); scan.LowerASCII(dst[start:]) {
		return dst
	}
	folded, _, _ := transform.Append(folder, dst[:start], text) // folding has no errors
	return folded[:start+len(respell(folded[start:]))]
}

// respell mends folded text in place. No rune that it writes is longer than the one it has read.
func respell(text []byte) []byte {
	const dotAbove = '\u0307'
	out, previous := text[:0], ' '
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == dotAbove && previous == 'i': // from the Turkish İ
		case r == 'σ' && unicode.IsLetter(previous) && !startsWithLetter(text[size:]):
			out = utf8.AppendRune(out, 'ς')
		case r >= 'Ꭰ' && unicode.Is(unicode.Cherokee, r): // whose two cases the folder swaps
			out = utf8.AppendRune(out, unicode.ToUpper(r))
		default:
			out = append(out, text[:size]...)
		}
		if text = text[size:]; r < '\u0300' || !unicode.IsMark(r) {
			previous = r
		}
	}
	return out
}

func startsWithLetter(text []byte) bool {
	r, _ := utf8.DecodeRune(bytes.TrimLeftFunc(text, unicode.IsMark))
	return unicode.IsLetter(r)
}
