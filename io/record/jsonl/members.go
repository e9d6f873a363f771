package jsonl

import (
	"bytes"
	"encoding/hex"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/beamtally/beamtally/io/record/scan"
)

// EachMember calls use with the name and the value of each top-level member of an object, as they
// are written, until use returns false. It reports whether text is an object as far as it was read.
func EachMember(text []byte, use func(name, value []byte) bool) bool {
	at := skipSpace(text, 0)
	if byteAt(text, at) != '{' {
		return false
	}
	if first := skipSpace(text, at+1); byteAt(text, first) == '}' {
		return true
	}
	for {
		start := skipSpace(text, at+1)
		if byteAt(text, start) != '"' {
			return false
		}
		end := skipString(text, start)
		colon := skipSpace(text, end)
		if byteAt(text, colon) != ':' {
			return false
		}
		value := skipSpace(text, colon+1)
		valueEnd := skipValue(text, value)
		if valueEnd > len(text) || valueEnd == value {
			return false
		}
		if !use(text[start+1:end-1], text[value:valueEnd]) {
			return true
		}
		at = skipSpace(text, valueEnd)
		if c := byteAt(text, at); c != ',' {
			return c == '}'
		}
	}
}

func byteAt(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func skipSpace(text []byte, i int) int {
	for isSpace(byteAt(text, i)) {
		i++
	}
	return i
}

// skipString returns the end of the string that starts at i. It is beyond the text if there is none.
func skipString(text []byte, i int) int {
	for i++; i < len(text); i++ {
		if c := text[i]; c == '"' {
			return i + 1
		} else if c == '\\' {
			i++
		}
	}
	return len(text) + 1
}

func skipScalar(text []byte, i int) int {
	for i < len(text) && text[i] != ',' && text[i]|0x20 != '}' && text[i] != '"' && !isSpace(text[i]) {
		i++
	}
	return i
}

// skipValue is skipString for any value.
func skipValue(text []byte, i int) int {
	if c := byteAt(text, i); c == '"' {
		return skipString(text, i)
	} else if c|0x20 != '{' { // which [ is too, with that bit
		return skipScalar(text, i)
	}
	for depth := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = skipString(text, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text) + 1
}

// AppendDecoded appends what the inside of a string stands for. Unlike encoding/json it keeps
// invalid UTF-8, and takes \udc80 to \udcff for such bytes, so that no two strings become one.
func AppendDecoded(dst, inside []byte) []byte {
	for {
		at := bytes.IndexByte(inside, '\\')
		if at < 0 {
			return append(dst, inside...)
		}
		var size int
		dst, size = appendEscape(append(dst, inside[:at]...), inside[at:])
		inside = inside[at+size:]
	}
}

// appendEscape appends what the escape at the start of text stands for, and returns its size. One that
// JSON does not know stays as it is.
func appendEscape(dst, text []byte) (_ []byte, size int) {
	if r := escapedRune(text); r >= 0 {
		return appendRune(dst, r, text)
	}
	if c := unescaped.Meaning(byteAt(text, 1)); c != 0 {
		return append(dst, c), 2
	}
	return append(dst, text[0]), 1
}

var unescaped = scan.NewEscapes(`"\/ntrbf`, "\"\\/\n\t\r\b\f")

const runeEscape = len(`\u0000`)

// escapedRune returns the code in the \u escape that text starts with, or -1.
func escapedRune(text []byte) rune {
	var code [2]byte
	if len(text) < runeEscape || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	if _, err := hex.Decode(code[:], text[2:runeEscape]); err != nil {
		return -1
	}
	return rune(code[0])<<8 | rune(code[1])
}

func appendRune(dst []byte, r rune, text []byte) (_ []byte, size int) {
	const firstByte, lastByte = 0xdc80, 0xdcff
	switch pair := utf16.DecodeRune(r, escapedRune(text[runeEscape:])); {
	case pair != utf8.RuneError:
		return utf8.AppendRune(dst, pair), 2 * runeEscape
	case firstByte <= r && r <= lastByte:
		return append(dst, byte(r)), runeEscape
	case utf16.IsSurrogate(r):
		return append(dst, text[:runeEscape]...), runeEscape
	}
	return utf8.AppendRune(dst, r), runeEscape
}
