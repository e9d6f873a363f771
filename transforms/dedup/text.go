package dedup

import (
	"bytes"
	"strings"
	"sync"
	"unicode"

	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/internal/text/pattern"
)

const allDigits = "0123456789"

// appendTextRank appends bytes that sort as a text does, but with v9 before v10.
func appendTextRank(dst, text []byte) []byte {
	if isIdentifier(text) {
		return append(dst, text...)
	}
	for len(text) > 0 {
		number, rest := cutDigits(text)
		if len(number) == 0 {
			dst, text = append(dst, text[0]), text[1:]
			continue
		}
		number = bytes.TrimLeft(number, "0")
		dst, text = append(append(dst, '0', byte(min(len(number), 0xff))), number...), rest
	}
	return dst
}

// isIdentifier is for a UUID, a ULID and the like, whose digits are no numbers.
func isIdentifier(text []byte) bool {
	const shortest, hexadecimal = 16, allDigits + "abcdefABCDEF-"
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return len(text) >= shortest && bytes.ContainsAny(bytes.TrimRight(text, allDigits), allDigits) &&
		(!bytes.ContainsFunc(text, isOther) || len(bytes.Trim(text, hexadecimal)) == 0)
}

// hasHiddenOrder reports whether a text stands for an amount or a date, and would be put in the wrong order.
func hasHiddenOrder(text []byte) bool {
	return (matches(hiddenOrders(), text) || startsWithMonth(text)) && !isIdentifier(text)
}

// hiddenOrders is compiled late, since most jobs have no use for it.
var hiddenOrders = sync.OnceValue(func() *pattern.Pattern {
	const formatting = `.,'’%()\s\pZ\p{Sc}`
	const number = `[-+−` + formatting + `]*\d[-+−\d` + formatting + `]*`
	compiled, _ := pattern.Compile(`^(?:` + strings.Join([]string{
		`[-+−\d]*[` + formatting + `]` + number, // $5 and 1,234
		number + `[` + formatting + `]`,         // 5%
		`[-+]?\d[\d.,]*[\s\pZ]?\pL+`,            // 900MB and 9,00 zł
		`[A-Z]{1,3}\p{Sc}?[\s\pZ]\d+[.,]\d.*`,   // USD 9.50
		`\d\d?(?:/\d|\.\d+\.\d+ ).*`,            // 12/2023, and a date with a time that is not understood
		`\{.*\d.*`,                              // {"$numberLong":"9"}
	}, "|") + `)$`) // which a test shows to be valid
	return compiled
})

func matches(p *pattern.Pattern, text []byte) bool {
	matcher := p.Matcher()
	defer matcher.Release()
	return matcher.Match(text)
}

// startsWithMonth is for Dec 2023, Mar-24 and 9-Mar-24.
func startsWithMonth(text []byte) bool {
	text = bytes.TrimLeft(text[:min(len(text), len("09-September-2"))], allDigits+"- ")
	end := bytes.IndexAny(text, "- ")
	return end > 0 && end+1 < len(text) && isDigit(text[end+1]) && datetext.IsMonth(text[:end])
}
