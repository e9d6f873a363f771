package dedup

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/beamtally/beamtally/internal/text/datetext"
)

// appendTextRank appends bytes that sort as a text does, but with v9 before v10.
func appendTextRank(dst, text []byte) []byte {
	if isIdentifier(text) {
		return append(dst, text...)
	}
	for len(text) > 0 {
		digits, rest := cutDigits(text)
		if len(digits) == 0 {
			dst, text = append(dst, text[0]), text[1:]
			continue
		}
		digits = bytes.TrimLeft(digits, "0")
		dst, text = append(append(dst, '0', byte(min(len(digits), 0xff))), digits...), rest
	}
	return dst
}

// isIdentifier is for a UUID, a ULID and the like, whose digits are no numbers.
func isIdentifier(text []byte) bool {
	const shortest, hexadecimal = 16, "0123456789abcdefABCDEF-"
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return len(text) >= shortest && (!bytes.ContainsFunc(text, isOther) || len(bytes.Trim(text, hexadecimal)) == 0)
}

// hasHiddenOrder reports whether a text stands for an amount or a date, and would be put in the wrong order.
func hasHiddenOrder(text []byte) bool {
	first := bytes.IndexAny(text, "0123456789")
	if first < 0 || isIdentifier(text) {
		return false
	}
	isFormatting := func(r rune) bool {
		return strings.ContainsRune(".,'’%()+-−", r) || unicode.IsSpace(r) || unicode.Is(unicode.Sc, r)
	}
	before := text[:first]
	word := bytes.TrimRightFunc(before, isFormatting)
	digits, after := cutDigits(text[first:])
	switch {
	case len(word) == 0: // 1,234 and 900MB, but not 2024-Q1
		return len(before) > 0 || len(digits) != len("2024") || len(after) == 0 || after[0] != '-'
	case text[0] == '{', datetext.IsMonth(word):
		return true
	}
	// USD 9.50, but not Week 9 or v1.10
	isDecimal := len(after) > 1 && (after[0] == '.' || after[0] == ',') && isDigit(after[1])
	return len(word) < len(before) && len(word) <= len("USD") && isDecimal
}
