package near

import (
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
			dst = append(dst, plainOf(r)...)
		default:
			if p.known[r] == "" {
				p.known[r] = plainOf(r)
			}
			dst = append(dst, p.known[r]...)
		}
		text = text[size:]
	}
	return dst
}

var withoutSpaces = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

func plainOf(r rune) string {
	const zeroWidthSpace = '\u200b'
	switch {
	case unicode.Is(unicode.Cf, r) && r != zeroWidthSpace: // such as a soft hyphen
		return ""
	case !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
		return " "
	case unicode.In(r, withoutSpaces...):
		return " " + string(r) + " "
	}
	return string(fold.Append(nil, []byte(string(r))))
}
