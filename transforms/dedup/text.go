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

// isIdentifier is for a hash, a UUID, a ULID and the like, whose digits are no numbers.
func isIdentifier(text []byte) bool {
	const shortestHash, shortest, hexadecimal = 7, 16, allDigits + "abcdefABCDEF-"
	if len(text) >= shortestHash && len(bytes.Trim(text, allDigits+"abcdef")) == 0 {
		return true
	}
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
	const mark = `[.,'’\s\pZ]`
	const formatting, numeric = `(?:` + mark + `|[%()\p{Sc}])`, `(?:` + mark + `|[-+−\d%()\p{Sc}])*`
	compiled, _ := pattern.Compile(`^(?:` + strings.Join([]string{
		`[-+−(.\p{Sc}]+` + mark + `?\d.*`,                                                       // -5°C and $1.5M
		`\d{1,3}` + mark + `\d.*`,                                                               // 1,234 and 9.5 m²
		`\d+(?:` + mark + `\d+)*` + mark + `?(?:\pL+|[-%\p{Sc}])`,                               // 900MB and 5%
		numeric + `(?:\d` + numeric + formatting + `|` + formatting + numeric + `\d)` + numeric, // 1234,5 and € -5
		`[A-Z]{1,3}\p{Sc}?[\s\pZ]\d+[.,]\d.*`,                                                   // USD 9.50
		`\d\d?[-/]\d.*`,                                                                         // 12/2023
		`\{.*\d.*`,                                                                              // {"$numberLong":"9"}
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
	text = bytes.TrimLeft(text[:min(len(text), len("09-September-2"))], allDigits+"-/ ")
	end := bytes.IndexAny(text, "-/ ")
	return end > 0 && end+1 < len(text) && isDigit(text[end+1]) && datetext.IsMonth(text[:end])
}
