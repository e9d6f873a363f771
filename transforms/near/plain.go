package near

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/beamtally/beamtally/internal/text/fold"
	"github.com/beamtally/beamtally/io/record/scan"
)

// A plainer writes texts such that a word is a run of digits, small letters and bytes beyond ASCII.
type plainer struct {
	// known holds what the runes of the basic plane have become, or "".
	known    *[1 << 16]string
	composed []byte
}

// appendPlain keeps invalid UTF-8, which is most likely letters in another encoding.
func (p *plainer) appendPlain(dst, text []byte) []byte {
	start := len(dst)
	dst = append(dst, text...)
	if scan.LowerASCII(dst[start:]) {
		return dst
	}
	if p.known == nil {
		p.known = new([1 << 16]string)
	}
	p.composed = norm.NFC.Append(p.composed[:0], dst[start:]...)
	dst = dst[:start]
	for text = p.composed; len(text) > 0; {
		size := 0
		for size < len(text) && text[size] < utf8.RuneSelf {
			size++
		}
		dst, text = append(dst, text[:size]...), text[size:]
		r, size := utf8.DecodeRune(text)
		switch {
		case size <= 1:
			dst = append(dst, text[:size]...)
		case int(r) >= len(p.known):
			dst = appendRune(dst, r, plainOf(r))
		default:
			if p.known[r] == "" {
				p.known[r] = plainOf(r)
			}
			dst = appendRune(dst, r, p.known[r])
		}
		text = text[size:]
	}
	return dst
}

// appendRune lets no word start with a mark, as one would after a symbol.
func appendRune(dst []byte, r rune, plain string) []byte {
	last := byte(' ')
	if len(dst) > 0 {
		last = dst[len(dst)-1]
	}
	if inWord := last >= utf8.RuneSelf || last-'0' <= 9 || last-'a' <= 'z'-'a'; !inWord && !strings.HasPrefix(plain, " ") && unicode.IsMark(r) {
		return dst
	}
	return append(dst, plain...)
}

var withoutSpaces = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

func plainOf(r rune) string {
	const zeroWidthSpace = '\u200b'
	switch {
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector) && r != zeroWidthSpace: // such as a soft hyphen
		return ""
	case !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
		return " "
	case unicode.In(r, withoutSpaces...):
		return " " + string(r) + " "
	}
	return string(fold.Append(nil, []byte(string(r))))
}
