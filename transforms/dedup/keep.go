package dedup

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

// A keepRule says which of some equal records stays. The zero rule keeps the first.
type keepRule struct {
	// field is empty for the position.
	field   string
	highest bool
}

func parseKeep(text string) (keepRule, error) {
	switch word, field, _ := strings.Cut(text, ":"); {
	case text == "" || text == "first":
		return keepRule{}, nil
	case text == "last":
		return keepRule{highest: true}, nil
	case (word == "max" || word == "min") && field != "":
		return keepRule{field, word == "max"}, nil
	}
	return keepRule{}, fault.Params("dedup.Params.Keep must be first, last, max:FIELD or min:FIELD, not %q", text)
}

// A rank starts with the kind of its value. Any date, number or time beats any text, such as "unknown", and
// that beats an empty value or "n/a", for the highest and for the lowest alike.
const (
	rankOfDate = iota
	rankOfNumber
	rankOfClock
	rankOfText
	rankOfEmpty
)

// A ranker turns values into bytes of which the least is to be kept.
type ranker struct {
	keepRule
	finder      datetext.Finder
	bytes, text []byte
}

// rank is valid until the next call. The rule's field has the given index.
func (k *ranker) rank(r record.Record, index int) ([]byte, error) {
	if k.field == "" {
		k.bytes = binary.BigEndian.AppendUint64(k.bytes[:0], ^r.Position())
		return k.bytes, nil
	}
	value, _ := r.Field(index)
	value = bytes.TrimSpace(value)
	k.finder.Clock = true
	number, isNumber := parseNumber(value)
	var stamp datetext.Stamp
	if !isNumber || len(number.whole) >= len("20240309") { // no shorter number is a date
		stamp = k.finder.FindWhole(value)
	}
	switch {
	case !isNumber && len(value) <= len("NULL") && record.IsNull(string(value)):
		k.bytes = append(k.bytes[:0], rankOfEmpty)
	case stamp != 0 && stamp.Only().Year() == 0:
		return nil, fault.Input("dedup.Params.Keep cannot order the date %q, which can be read in several ways; write dates with the year first", value)
	case stamp != 0:
		k.bytes = appendInstant(append(k.bytes[:0], rankOfDate), stamp.Only(), value)
	case isNumber:
		k.bytes = number.appendRank(append(k.bytes[:0], rankOfNumber))
	case startsLikeClock(value):
		if bytes.ContainsAny(value, "mM") {
			return nil, fault.Input("dedup.Params.Keep cannot order %q; write times on the 24-hour clock", value)
		}
		// With the size of its hours before it, a time sorts as text does.
		value = bytes.TrimLeft(value, "0")
		k.bytes = tally.AppendColumn(append(k.bytes[:0], rankOfClock, byte(bytes.IndexByte(value, ':'))), value)
	case hasHiddenOrder(value):
		return nil, fault.Input("dedup.Params.Keep cannot order %.100q; write numbers plainly, as in 1234.5, and dates with the year first", value)
	default:
		k.text = appendTextRank(k.text[:0], value)
		k.bytes = tally.AppendColumn(append(k.bytes[:0], rankOfText), k.text)
	}
	if k.highest {
		invert(k.bytes[1:])
	}
	return k.bytes, nil
}

// startsLikeClock is for times of day and durations, such as 9:05 and 120:05:30.5.
func startsLikeClock(value []byte) bool {
	const longest = 9
	hours, rest := cutDigits(value)
	return len(hours) > 0 && len(hours) <= longest && len(rest) >= len(":05") && rest[0] == ':' && isDigit(rest[1]) && isDigit(rest[2])
}

func invert(text []byte) {
	for i := range text {
		text[i] ^= 0xff
	}
}
