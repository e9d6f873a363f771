package datetext

import "bytes"

// A lead is what the words before a date say of it.
type lead uint8

const (
	// notALead is text in which the date only occurs.
	notALead lead = iota
	// leadOfNames is a few words, such as the name of a host. Like the next, it only leads a date with a time.
	leadOfNames
	// leadOfALogger has a level, or a thread in brackets.
	leadOfALogger
	// leadOfAnyDate is only brackets and a weekday.
	leadOfAnyDate
)

const (
	longestLead = 100
	// maxLeads bounds the memory of those that a finder remembers.
	maxLeads = 1 << 10
)

// isLeading reports whether only such things stand before a date as a logger puts there.
func (f *Finder) isLeading(t text, date found) bool {
	if date.start == 0 || t.isCommonLog(date) {
		return true
	}
	kind := f.leadBefore(t, date)
	return kind == leadOfAnyDate || kind != notALead && t.hasTime(date)
}

func (f *Finder) leadBefore(t text, date found) lead {
	before := t[:date.start]
	if len(before) > longestLead || t[0] == '#' || t[0] == '\t' || t.has(0, "  ") || bytes.IndexByte(before, '=') >= 0 {
		return notALead
	}
	if kind, known := f.leads[string(before)]; known {
		return kind
	}
	return f.learnLead(before)
}

// learnLead remembers a lead with zeros for its digits, which do not matter. So all threads and requests have the same.
func (f *Finder) learnLead(before text) lead {
	var memory [longestLead]byte
	key := memory[:len(before)]
	for i, c := range before {
		key[i] = c - (c-'0')*byte(oneIf(isDigit(c)))
	}
	kind, known := f.leads[string(key)]
	if !known {
		if f.leads == nil {
			f.leads = map[string]lead{}
		}
		if kind = leadOf(before); len(f.leads) < maxLeads {
			f.leads[string(key)] = kind
		}
	}
	return kind
}

var levels = []string{"trace", "debug", "info", "notice", "warn", "warning", "error", "err", "fatal", "critical", "severe", "panic"}

func leadOf(before text) lead {
	const mostWords = 4
	words, plain, kind := 0, 0, leadOfNames
	for word := range bytes.FieldsSeq(before) {
		bare := text(bytes.Trim(word, `[](){}<>"',;:|-`))
		switch {
		case len(bare) == 0, isWeekday(bare):
			continue
		case bare.isOneOf(levels), word[0] == '[':
			kind = leadOfALogger
		case bare.skipLetters(0) == len(bare) && bare.skipUpper(0) < len(bare):
			plain += 1 + oneIf(word[len(word)-1] == ':') // Expires: is a label, and web a name
		}
		words++
	}
	switch {
	case words == 0:
		return leadOfAnyDate
	case words <= mostWords && plain <= 1:
		return kind
	}
	return notALead
}
