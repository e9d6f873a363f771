package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/beamtally/beamtally/internal/text/stdout"
)

// A summary is what is shown, with users' text made harmless for a terminal.
type summary struct {
	Title, Source string
	Facts         []fact
	// Caveat says that the result is cut, if it is.
	Caveat string
	// Top is the words or days with the highest counts.
	TopTitle string
	Top      []bar
	Total    int64

	// For words.
	Ranks   []rank
	Lengths []bar

	// For dates. The short timeline is for the terminal.
	Timeline, ShortTimeline series
	Groups, ShortGroups     []series
	Unit                    string
	Gaps                    []bar
	GapUnit                 string
}

type fact struct{ Name, Value string }

// A rank is the last place among the keys that have a count.
type rank struct{ place, count int64 }

func (f *findings) summarize() (s summary) {
	if f.described != nil {
		f.total = f.described.Totals.Counted
	}
	switch {
	// Hadoop's date count also has a key for a header's first word.
	case f.mayBeDates() && f.timeline.keys > 0 && f.timeline.keys*4 >= f.keys*3:
		s = f.timeline.summarize(f)
	case f.described != nil && f.described.Job == "dedup":
		s = f.summarizeDedup()
	default:
		s = f.summarizeKeys()
	}
	if f.described == nil {
		return s
	}
	totals := f.described.Totals
	for _, phrase := range slices.Sorted(maps.Keys(totals.Notes)) {
		s.Facts = append(s.Facts, fact{cmp.Or(f.unit, "lines") + " " + harmless(phrase), humanize.Comma(totals.Notes[phrase])})
	}
	if f.isCut() {
		s.Caveat = fmt.Sprintf("The list is cut: it has %s of the %s %ss.", humanize.Comma(totals.Written), humanize.Comma(totals.Distinct), harmless(f.keyName))
		if s.Total > 0 {
			s.Caveat += " Totals and shares are of them all."
		}
	}
	return s
}

// harmless returns users' text for one line of a terminal.
func harmless(text string) string {
	return runewidth.Truncate(strings.NewReplacer("\t", `\t`, "\n", `\n`).Replace(stdout.Escape(text)), labelWidth, "…")
}

func (f *findings) summarizeDedup() summary {
	totals := f.described.Totals
	s := f.summarizeKeys()
	s.Title, s.Ranks, s.Lengths = "Deduplication", nil, nil
	s.Facts = []fact{
		{cmp.Or(f.unit, "records") + " in", humanize.Comma(totals.Counted)}, {"kept", humanize.Comma(totals.Written)},
		{"removed", humanize.Comma(totals.Counted - totals.Written)},
	}
	return s
}

func (f *findings) summarizeKeys() summary {
	noun := harmless(cmp.Or(f.keyName, "word"))
	s := summary{Title: capitalized(noun) + " count", TopTitle: "Most frequent " + noun + "s", Total: f.total}
	distinct := f.keys
	if f.described != nil {
		distinct = f.described.Totals.Distinct
	}
	s.Facts = []fact{{noun + "s", humanize.Comma(f.total)}, {"distinct " + noun + "s", humanize.Comma(distinct)}}
	for _, leader := range f.top.best() {
		s.Top = append(s.Top, bar{harmless(leader.Label), leader.Count})
	}
	var place int64
	for _, count := range slices.Backward(slices.Sorted(maps.Keys(f.keysByCount))) {
		if count > 0 {
			s.Ranks = append(s.Ranks, rank{place + 1, count}, rank{place + f.keysByCount[count], count})
			place += f.keysByCount[count]
		}
	}
	if !f.isCut() && f.keys == distinct {
		s.Facts = append(s.Facts, fact{"seen only once", humanize.Comma(f.keysByCount[1])})
		s.Lengths = f.lengths()
	}
	return s
}

func (f *findings) lengths() (bars []bar) {
	for length, count := range f.byLength[1:] {
		bars = append(bars, bar{fmt.Sprint(length + 1), count})
	}
	bars[longestLength-1].Label += "+"
	for len(bars) > 0 && bars[len(bars)-1].Count == 0 {
		bars = bars[:len(bars)-1]
	}
	return bars
}

func capitalized(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
