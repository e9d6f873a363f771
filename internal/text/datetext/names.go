package datetext

import (
	"strings"
	"sync"
)

// monthNames has, for each month, its names in English, German, French, Spanish, Portuguese, Italian
// and Dutch, and their short forms. No name means two months.
var monthNames = [...]string{
	1:  "january jan januar jänner jän janvier janv enero ene janeiro gennaio gen januari",
	2:  "february feb februar février févr fév fevrier fevr febrero fevereiro fev febbraio februari",
	3:  "march mar märz mär mrz maerz mars marzo março marco maart mrt",
	4:  "april apr avril avr abril abr aprile",
	5:  "may mai mayo maio maggio mag mei",
	6:  "june jun juni juin junio junho giugno giu",
	7:  "july jul juli juillet juil julio julho luglio lug",
	8:  "august aug août aoû aout agosto ago augustus",
	9:  "september sep sept septembre septiembre setiembre setembro set settembre",
	10: "october oct oktober okt octobre octubre outubro out ottobre ott",
	11: "november nov novembre noviembre novembro",
	12: "december dec dezember dez décembre déc decembre diciembre dic dezembro dicembre", //nolint:misspell // French, as it is typed without its accent
}

// everydayWords are short names that are also English words. In "5 out 10:00" or "set 2 10:00"
// they name no month, so they count only in a date that has its year.
var everydayWords = []string{"set", "out", "ago", "gen", "mag", "lug", "mars", "marco"}

var weekdayNames = strings.Fields("mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday " +
	"mo di mi do fr sa so lun mar mer jeu ven sam dim mié jue vie sáb dom seg ter qua qui sex gio sab ma wo vr za zo")

// connectives stand between the parts of a date, as in 9 de marzo de 2024.
var connectives = []string{" of ", " de ", " del "}

// A half is a word for the morning or the afternoon, and the hours that it adds.
type half struct {
	word  string
	hours int
}

// halves may stand after a time of day, or before it. Spaces in them are of any kind.
var halves = []half{
	{"am", 0}, {"pm", 12}, {"a.m.", 0}, {"p.m.", 12}, {"a. m.", 0}, {"p. m.", 12}, {"a.m", 0}, {"p.m", 12}, {"vorm.", 0}, {"nachm.", 12},
	{"午前", 0}, {"午後", 12}, {"上午", 0}, {"下午", 12}, {"凌晨", 0}, {"早上", 0}, {"晚上", 12}, {"오전", 0}, {"오후", 12},
}

// clockLeads stand between a date and its time, beside spaces.
var clockLeads = []string{`","`, `";"`, ", at", " at", " um", " à", " a las", " às", " alle", " om", " time=", " -", " @", " г.", ",", ";", "\t", "|"}

var monthByName = sync.OnceValue(func() map[string]int {
	months := map[string]int{}
	for month, names := range monthNames {
		for name := range strings.FieldsSeq(names) {
			months[name] = month
		}
	}
	return months
})

// month returns the month that the word from start to end names, or 0.
func (t text) month(start, end int) int {
	const shortest, longest = 3, 10
	if end-start < shortest || end-start > longest {
		return 0
	}
	var lower [longest]byte
	for i, c := range t[start:end] {
		lower[i] = c
		if c != latinLead { // the other byte of such a letter has its case in the same bit
			lower[i] |= 0x20
		}
	}
	return monthByName()[string(lower[:end-start])]
}

// IsMonth reports whether a word is the name of a month.
func IsMonth(word []byte) bool { return text(word).month(0, len(word)) != 0 }

// latinLead is the first of the two bytes of à, é, ä and the like.
const latinLead = 0xc3

// skipName is skipLetters for the letters of all those languages.
func (t text) skipName(i int) int {
	for i = t.skipLetters(i); t.at(i) == latinLead && i+1 < len(t); {
		i = t.skipLetters(i + 2)
	}
	return i
}

// monthBefore reads the name of a month that ends at end.
func (t text) monthBefore(end int) (month, start int) {
	for start = end; t.letterBefore(start) || t.at(start-2) == latinLead; {
		start -= 1 + oneIf(!t.letterBefore(start))
	}
	return t.month(start, end), start
}

// connectiveBefore returns i, or the start of a connective's word that ends there.
func (t text) connectiveBefore(i int) int {
	for _, word := range connectives {
		if t.at(i-1) == ' ' && t.hasFold(i-len(word), word) {
			return i - len(word) + 1
		}
	}
	return i
}

// monthEnd returns where a month's name before a year would end, given the start of the gap between them.
func (t text) monthEnd(yearAt, gap int) int {
	if word := t.connectiveBefore(yearAt); word < yearAt {
		return t.gapBefore(word)
	}
	if t.at(gap-1) == '.' { // 09-déc.-2024
		return gap - 1
	}
	return gap
}

func isWeekday(word text) bool { return word.isOneOf(weekdayNames) }

// meridiem returns 0 for a word for the morning at at or after a space, 12 for the afternoon, and
// otherwise -1.
func (t text) meridiem(at int) (hours, end int) {
	at = t.skipSpace(at)
	if c := t.at(at) | 0x20; c != 'a' && c != 'p' && c != 'v' && c != 'n' && c < 0x80 {
		return -1, at
	}
	for _, h := range halves {
		if end := t.skipWord(at, h.word); end > at && !isLetter(t.at(end)) {
			return h.hours, end
		}
	}
	return -1, at
}

// nameGoesOn reports whether the word that ends at i only starts a name, such as pm-01 or pm.service. A span of time
// or an offset may follow a half of the day, though.
func (t text) nameGoesOn(i int) bool {
	switch c := t.at(i); c {
	case '-', '.':
		number := t.skipDigits(i + 1)
		return isLetter(t.at(i+1)) || c == '-' && number > i+1 && number <= i+len("-001") && t.at(number) != ':'
	default:
		return isDigit(c) || c == '_'
	}
}

// skipWord returns the end of a lower-case word at i, in any case, or i.
func (t text) skipWord(i int, word string) int {
	end := i
	for _, c := range []byte(word) {
		switch {
		case c == ' ' && t.skipSpace(end) > end:
			end = t.skipSpace(end)
		case t.at(end) == c, isLetter(c) && t.at(end)|0x20 == c:
			end++
		default:
			return i
		}
	}
	return end
}
