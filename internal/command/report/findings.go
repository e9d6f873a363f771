package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/beamtally/beamtally/internal/command/terminal"
)

const (
	// longestLength is where the lengths of words are lumped together.
	longestLength = 25
	// labelWidth, in columns, is where a key is cut off for show.
	labelWidth = 60
)

// findings is all that is kept of the keys.
type findings struct {
	// keyName is what the parts call their keys, if they do.
	keyName     string
	keys, total int64
	top         leaders
	// keysByCount has at most sqrt(2*total) entries.
	keysByCount map[int64]int64
	byLength    [longestLength + 1]int64
	timeline    timeline
}

func newFindings(top int) *findings {
	return &findings{top: leaders{n: top}, keysByCount: map[int64]int64{}}
}

func (f *findings) add(key []byte, count int64) {
	f.keys++
	f.total += count
	f.top.offer(key, count)
	f.keysByCount[count]++
	f.byLength[min(utf8.RuneCount(key), longestLength)] += count
	if f.keyName == "" || f.keyName == "date" {
		f.timeline.add(key, count)
	}
}

// A bar is a label and a number.
type bar struct {
	Label string
	Count int64
}

// leaders keeps the n highest counts, ties by key.
type leaders struct {
	n    int
	bars []bar
	// least is the count below which a key has no chance.
	least int64
}

func (l *leaders) offer(key []byte, count int64) {
	if count < l.least {
		return
	}
	key = key[:min(len(key), 8*labelWidth)]
	if count == l.least && len(l.bars) >= l.n && string(key) > l.bars[l.n-1].Label && l.least > 0 {
		return
	}
	if l.bars = append(l.bars, bar{string(key), count}); len(l.bars) >= 2*l.n {
		l.least = l.best()[l.n-1].Count
	}
}

func (l *leaders) best() []bar {
	slices.SortFunc(l.bars, func(a, b bar) int { return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Label, b.Label)) })
	l.bars = l.bars[:min(len(l.bars), l.n)]
	return l.bars
}

// A summary is what is shown, with users' text made harmless for a terminal.
type summary struct {
	Title, Source string
	Facts         []fact
	// Top is the words or days with the highest counts.
	TopTitle string
	Top      []bar
	Total    int64

	// For words.
	Ranks   []rank
	Lengths []bar

	// For dates. The short timeline is for the terminal.
	Timeline, ShortTimeline series
	Gaps                    []bar
	GapUnit                 string
}

type fact struct{ Name, Value string }

// A rank is the last place among the keys that have a count.
type rank struct{ place, count int64 }

func (f *findings) summarize() summary {
	// Hadoop's date count also has a key for a header's first word.
	if f.timeline.keys > 0 && f.timeline.keys*4 >= f.keys*3 {
		return f.timeline.summarize(f)
	}
	noun := cmp.Or(f.keyName, "word")
	s := summary{Title: strings.ToUpper(noun[:1]) + noun[1:] + " count", TopTitle: "Most frequent " + noun + "s", Total: f.total}
	s.Facts = []fact{
		{noun + "s", humanize.Comma(f.total)},
		{"distinct " + noun + "s", humanize.Comma(f.keys)},
		{"seen only once", humanize.Comma(f.keysByCount[1])},
	}
	for _, leader := range f.top.best() {
		label := strings.NewReplacer("\t", `\t`, "\n", `\n`).Replace(terminal.Escape(leader.Label))
		s.Top = append(s.Top, bar{runewidth.Truncate(label, labelWidth, "…"), leader.Count})
	}
	var place int64
	for _, count := range slices.Backward(slices.Sorted(maps.Keys(f.keysByCount))) {
		if count > 0 {
			s.Ranks = append(s.Ranks, rank{place + 1, count}, rank{place + f.keysByCount[count], count})
			place += f.keysByCount[count]
		}
	}
	for length, count := range f.byLength[1:] {
		s.Lengths = append(s.Lengths, bar{fmt.Sprint(length + 1), count})
	}
	s.Lengths[longestLength-1].Label += "+"
	for len(s.Lengths) > 0 && s.Lengths[len(s.Lengths)-1].Count == 0 {
		s.Lengths = s.Lengths[:len(s.Lengths)-1]
	}
	return s
}
