package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/beamtally/beamtally/internal/text/columns"
	"github.com/beamtally/beamtally/io/result"
)

const (
	// longestLength is where the lengths of words are lumped together.
	longestLength = 25
	// labelWidth, in columns, is where a key is cut off for show.
	labelWidth = 60
)

// findings is all that is kept of the keys.
type findings struct {
	// described is nil if the job has to be guessed from the keys.
	described *result.Description
	// keyName is what the parts call their keys, if they do.
	keyName     string
	keys, total int64
	top         leaders
	// keysByCount has at most sqrt(2*total) entries.
	keysByCount map[int64]int64
	byLength    [longestLength + 1]int64
	timeline    timeline
	groups      groups
	// unit is what was counted, in the plural.
	unit string
}

func newFindings(top int, unit string, described *result.Description) *findings {
	f := &findings{described: described, unit: harmless(unit), top: leaders{n: top}, keysByCount: map[int64]int64{}}
	if described != nil {
		f.keyName = cmp.Or(keyNames[described.Job], strings.Join(described.Layout.Columns, " and "), "key")
		f.timeline.ofDistinct = described.Options["distinct"] != ""
	}
	return f
}

// keyNames says what the keys of our own jobs are, whatever their columns were called.
var keyNames = map[string]string{"wordcount": "word", "datecount": "date", "dedup": "line"}

// isCut reports whether the job has left keys out, so that what is missing tells nothing.
func (f *findings) isCut() bool { return f.described != nil && f.described.IsCut() }

func (f *findings) mayBeDates() bool {
	if f.described != nil {
		return f.described.Job == "datecount"
	}
	return f.keyName == "" || f.keyName == "date"
}

// hasGroups reports whether the keys are a date and a group.
func (f *findings) hasGroups() bool {
	return f.described != nil && f.mayBeDates() && len(f.described.Layout.Columns) > 1
}

func (f *findings) add(key []byte, count int64) {
	date := key
	if f.hasGroups() {
		var group []byte
		date, group = columns.Cut(key)
		f.groups.count(group, count)
	}
	if f.described != nil && len(f.described.Layout.Columns) > 1 {
		key = joinColumns(key, len(f.described.Layout.Columns))
	}
	f.keys++
	f.total += count
	f.top.offer(key, count)
	f.keysByCount[count]++
	f.byLength[min(utf8.RuneCount(key), longestLength)] += count
	if f.mayBeDates() {
		f.timeline.add(date, count)
	}
}

func joinColumns(key []byte, n int) (joined []byte) {
	for range n - 1 {
		var value []byte
		value, key = columns.Cut(key)
		joined = append(append(joined, value...), ' ')
	}
	return append(joined, key...)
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
	key = clipped(key)
	if count == l.least && len(l.bars) >= l.n && string(key) > l.bars[l.n-1].Label && l.least > 0 {
		return
	}
	l.bars = append(l.bars, bar{string(key), count})
	if len(l.bars) >= 2*l.n {
		l.least = l.best()[l.n-1].Count
	}
}

func (l *leaders) best() []bar {
	slices.SortFunc(l.bars, func(a, b bar) int { return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Label, b.Label)) })
	l.bars = l.bars[:min(len(l.bars), l.n)]
	return l.bars
}

// clipped returns as much of a key as can ever be shown.
func clipped(key []byte) []byte { return key[:min(len(key), 8*labelWidth)] }
