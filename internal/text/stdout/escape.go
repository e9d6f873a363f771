package stdout

import (
	"fmt"
	"os"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/transform"
)

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Escape spells out the control characters and invalid bytes in text, other than
// TAB and LF.
func Escape(text string) string {
	escaped, _, _ := transform.String(escaper{}, text) // escaper has no errors
	return escaped
}

type escaper struct{ transform.NopResetter }

func (escaper) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(src[read:])
		shown := src[read : read+size]
		switch {
		case r == '\t' || r == '\n':
		case size == 1 && (r == utf8.RuneError || unicode.IsControl(r)):
			shown = fmt.Appendf(nil, `\x%02x`, src[read])
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			shown = fmt.Appendf(nil, `\u%04x`, r)
		}
		if len(shown) > len(dst)-written {
			return written, read, transform.ErrShortDst
		}
		written, read = written+copy(dst[written:], shown), read+size
	}
	return written, read, nil
}
