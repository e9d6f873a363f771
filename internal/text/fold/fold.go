// Package fold removes differences of letter case.
package fold

import (
	"bytes"
	"sync/atomic"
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
	dst, isPlain := dst[:start], true
	for len(text) > 0 {
		// Most alphabets have two bytes for a letter, for which the calls of package utf8 would double the time.
		r, size := rune(text[0]), 1
		if len(text) > 1 && 0xc2 <= r && r < 0xe0 && !utf8.RuneStart(text[1]) {
			r, size = r&0x1f<<6|rune(text[1]&0x3f), 2
		} else if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text)
		}
		page := plainFolds[r/pageSize].Load()
		if page == nil {
			page = newPage(r - r%pageSize)
		}
		switch plain := page[r%pageSize]; {
		case plain == 0:
			dst, isPlain = appendFolded(dst, text[:size]), false
		case utf8.RuneSelf <= plain && plain < 0x800:
			dst = append(dst, 0xc0|byte(plain>>6), 0x80|byte(plain&0x3f))
		default:
			dst = utf8.AppendRune(dst, plain)
		}
		text = text[size:]
	}
	if isPlain {
		return dst
	}
	return dst[:start+len(respell(dst[start:]))]
}

func appendFolded(dst, text []byte) []byte {
	dst, _, _ = transform.Append(folder, dst, text) // folding has no errors
	return dst
}

// plainFolds holds the one rune that each becomes wherever it stands, or else 0. The folder takes ten times as long to
// say so. Each page is made on first use.
var plainFolds [(unicode.MaxRune + 1) / pageSize]atomic.Pointer[[pageSize]rune]

const pageSize = 128

func newPage(first rune) *[pageSize]rune {
	page := new([pageSize]rune)
	for i := range page {
		folded := appendFolded(nil, []byte(string(first+rune(i))))
		r, size := utf8.DecodeRune(folded)
		if size == len(folded) && r != utf8.RuneError && r != dotAbove && r != 'σ' && !unicode.Is(unicode.Cherokee, r) {
			page[i] = r
		}
	}
	plainFolds[first/pageSize].Store(page)
	return page
}

const dotAbove = '\u0307'

// respell mends folded text in place. No rune that it writes is longer than the one it has read.
func respell(text []byte) []byte {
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
