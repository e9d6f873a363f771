package dedup

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"time"

	"github.com/beamtally/beamtally/internal/text/datetext"
)

func isDigit(c byte) bool { return c-'0' <= 9 }

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// cutEither takes a or b from the start of text, and returns it or 0.
func cutEither(text []byte, a, b byte) (found byte, rest []byte) {
	if len(text) > 0 && (text[0] == a || text[0] == b) {
		return text[0], text[1:]
	}
	return 0, text
}

// appendInstant appends the minute of a stamp, and then any seconds that its text has. A time
// without a zone counts as UTC.
func appendInstant(dst []byte, stamp datetext.Stamp, text []byte) []byte {
	when, _ := stamp.Instant(time.UTC)
	dst = binary.BigEndian.AppendUint64(dst, uint64(when.Unix())+1<<63)
	start := len(dst)
	for ; len(text) >= len("9:59:59"); text = text[1:] {
		if text[1] != ':' || text[4] != ':' || !isDigit(text[0]) || !isDigit(text[2]) || !isDigit(text[3]) || !isDigit(text[5]) || !isDigit(text[6]) {
			continue
		}
		dst = append(dst, text[5:7]...)
		if mark, rest := cutEither(text[7:], '.', ','); mark != 0 {
			fraction, _ := cutDigits(rest)
			dst = append(dst, fraction...)
		}
		break
	}
	return appendEnd(dst, start)
}

// appendEnd closes the digits from start on, without their trailing zeros.
func appendEnd(dst []byte, start int) []byte {
	return append(dst[:start+len(bytes.TrimRight(dst[start:], "0"))], 0)
}

// A decimal is a number of any precision, as it is written.
type decimal struct {
	sign            byte
	whole, fraction []byte
	exponent        int
}

// parseNumber takes numbers like 12, -0.5, 1.2e-3 and Inf.
func parseNumber(text []byte) (d decimal, ok bool) {
	d.sign, text = cutEither(text, '+', '-')
	if len(text) > 0 && text[0]|0x20 == 'i' && (bytes.EqualFold(text, []byte("inf")) || bytes.EqualFold(text, []byte("infinity"))) {
		return decimal{sign: d.sign, whole: []byte("1"), exponent: 1 << 30}, true
	}
	d.whole, text = cutDigits(text)
	if point, rest := cutEither(text, '.', '.'); point != 0 {
		d.fraction, text = cutDigits(rest)
	}
	if e, power := cutEither(text, 'e', 'E'); e != 0 {
		const mostDigits = 4
		if _, digits := cutEither(power, '+', '-'); len(digits) <= mostDigits {
			if exponent, err := strconv.Atoi(string(power)); err == nil {
				d.exponent, text = exponent, nil
			}
		}
	}
	return d, len(text) == 0 && len(d.whole)+len(d.fraction) > 0
}

// appendRank appends bytes that sort as the number does.
func (d decimal) appendRank(dst []byte) []byte {
	const negative, zero, positive = 0, 1, 2
	whole, fraction := bytes.TrimLeft(d.whole, "0"), d.fraction
	if len(whole) == 0 {
		fraction = bytes.TrimLeft(fraction, "0")
	}
	if len(whole)+len(fraction) == 0 {
		return append(dst, zero)
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(append(dst, positive), uint32(d.exponent+len(whole)+len(fraction)-len(d.fraction))+1<<31)
	dst = appendEnd(append(append(dst, whole...), fraction...), len(dst))
	if d.sign == '-' {
		dst[start] = negative
		invert(dst[start+1:])
	}
	return dst
}
