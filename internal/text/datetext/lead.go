package datetext

import "bytes"

// A lead is what the words before a date say of it.
type lead uint8

const (
	// notALead is text in which the date only occurs.
	notALead lead = iota
	// leadOfATime is a level, or the name of a host or a thread.
	leadOfATime
	// leadOfAnyDate is only brackets and a weekday.
	leadOfAnyDate
)

// maxLeads bounds the memory of those that a finder remembers.
const maxLeads = 1 << 10

// isLeading reports whether only such things stand before a date as a logger puts there.
func (f *Finder) isLeading(t text, date found) bool {
	const mostBytes = 100
	if date.start == 0 || t.isCommonLog(date) {
		return true
	}
	before := t[:date.start]
	if len(before) > mostBytes || t[0] == '#' || t[0] == '\t' || t.has(0, "  ") || bytes.IndexByte(before, '=') >= 0 {
		return false
	}
	kind, known := f.leads[string(before)]
	if !known {
		if f.leads == nil {
			f.leads = map[string]lead{}
		}
		if kind = leadOf(before); len(f.leads) < maxLeads {
			f.leads[string(before)] = kind
		}
	}
	return kind == leadOfAnyDate || kind == leadOfATime && (date.stamp.HasTime() || t.withClock(date, 0).HasTime())
}

var levels = []string{"trace", "debug", "info", "notice", "warn", "warning", "error", "err", "fatal", "critical", "severe", "panic"}

func leadOf(before text) lead {
	const mostWords = 4
	words, plain := 0, 0
	for word := range bytes.FieldsSeq(before) {
		bare := text(bytes.Trim(word, `[](){}<>"',;:|-`))
		switch {
		case len(bare) == 0, isWeekday(bare):
			continue
		case bare.isOneOf(levels):
		case bare.skipLetters(0) == len(bare) && bare.skipUpper(0) < len(bare) && word[0] != '[':
			plain += 1 + oneIf(word[len(word)-1] == ':') // Expires: is a label, and web a name
		}
		words++
	}
	switch {
	case words == 0:
		return leadOfAnyDate
	case words <= mostWords && plain <= 1:
		return leadOfATime
	}
	return notALead
}
