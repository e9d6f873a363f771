package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/internal/text/datetext"
)

const (
	// maxPeriods is how many periods are kept apart before coarser ones are used.
	maxPeriods = 200_000
	// The most bars that a timeline has on the page and in the terminal.
	pageBars, terminalBars = 400, 31
	shownGaps              = 10
)

// timeline holds the keys that are dates.
type timeline struct {
	keys int64
	// written is the period of the keys, and period that of counts.
	written, period datetext.Period
	counts          map[datetext.Stamp]int64
	// ofDistinct is set for counts of different values. Those have no sum, so a longer period gets the highest.
	ofDistinct bool
}

func (t *timeline) join(a, b int64) int64 {
	if t.ofDistinct {
		return max(a, b)
	}
	return a + b
}

func (t *timeline) add(key []byte, count int64) {
	const longestKey = len("[09/Mar/2024:10:00:00.000000")
	if len(key) > longestKey || len(key) < 2 || key[0] != '[' && key[0]-'0' > 9 {
		return
	}
	period, start := datetext.ParseKey(string(key))
	if start == 0 { // Hadoop's keys are as they were written
		period, start = datetext.Day, (&datetext.Finder{}).Find(key, 2).Only()
	}
	if start == 0 || t.counts != nil && period != t.written {
		return
	}
	if t.counts == nil {
		t.written, t.period, t.counts = period, period, map[datetext.Stamp]int64{}
	}
	t.keys++
	start = t.period.Start(start)
	t.counts[start] = t.join(t.counts[start], count)
	if len(t.counts) > maxPeriods {
		t.counts, t.period = t.by(coarser[t.period]), coarser[t.period]
	}
}

var coarser = map[datetext.Period]datetext.Period{
	datetext.Minute: datetext.Hour, datetext.Hour: datetext.Day, datetext.Day: datetext.Month,
	datetext.Week: datetext.Year, datetext.Month: datetext.Year,
}

func (t *timeline) by(period datetext.Period) map[datetext.Stamp]int64 {
	counts := map[datetext.Stamp]int64{}
	for start, count := range t.counts {
		start = period.Start(start)
		counts[start] = t.join(counts[start], count)
	}
	return counts
}

func name(period datetext.Period, start datetext.Stamp) string {
	return string(period.AppendKey(nil, start))
}

func (t *timeline) summarize(f *findings) summary {
	unit := cmp.Or(f.unit, "lines")
	if t.ofDistinct {
		unit = cmp.Or(f.unit, "different values")
	}
	s := summary{Title: capitalized(unit) + " by date", Unit: unit, GapUnit: string(t.period) + "s"}
	if !t.ofDistinct {
		s.Total, s.Facts = f.total, []fact{{unit, humanize.Comma(f.total)}}
	}
	if f.isCut() { // the periods that are left say nothing of gaps, or of longer periods
		s.TopTitle, s.Top = fmt.Sprintf("Busiest %ss", t.written), f.top.best()
		return s
	}
	// Dates without a year cannot share a line of time with the others.
	starts := slices.Sorted(maps.Keys(t.counts))
	if dated := slices.IndexFunc(starts, func(s datetext.Stamp) bool { return s.Year() != 0 }); dated > 0 {
		starts = starts[dated:]
	}
	first, last := starts[0], starts[len(starts)-1]
	var inTimeline, active int64
	for _, start := range starts {
		inTimeline, active = inTimeline+t.counts[start], active+min(t.counts[start], 1)
	}
	gaps, empty := t.gaps(starts)
	s.Facts = append(s.Facts, fact{s.GapUnit + " with " + unit, humanize.Comma(active)}, fact{"empty " + s.GapUnit, humanize.Comma(empty)},
		fact{"first", name(t.period, first)}, fact{"last", name(t.period, last)})
	if inTimeline < s.Total {
		s.Facts = append(s.Facts, fact{unit + " without a full date", humanize.Comma(f.total - inTimeline)})
	}

	busy := t.period
	if busy.Grain() != datetext.Days {
		busy = datetext.Day
	}
	s.TopTitle, s.Top, s.Gaps = fmt.Sprintf("Busiest %ss", busy), t.busiest(busy, f.top.n), gaps
	s.Timeline, s.ShortTimeline = t.chart(unit, first, last, pageBars), t.chart(unit, first, last, terminalBars)
	if f.hasGroups() {
		s.Facts = append(s.Facts, fact{"groups", humanize.Comma(int64(len(f.groups.totals)))})
		s.Groups, s.ShortGroups = f.groups.charts(unit, first, last, pageBars), f.groups.charts(unit, first, last, terminalBars)
	}
	if t.ofDistinct {
		s.TopTitle, s.Top = fmt.Sprintf("Busiest %ss", t.written), f.top.best()
	}
	if t.ofDistinct && f.hasGroups() { // nothing shows how many values the groups share
		s.Timeline, s.ShortTimeline = series{}, series{}
	}
	return s
}

func (t *timeline) busiest(period datetext.Period, n int) []bar {
	top := leaders{n: n}
	for start, count := range t.by(period) {
		top.offer([]byte(name(period, start)), count)
	}
	return top.best()
}

// chart returns a bar for each period, using the finest that gives few enough.
func (t *timeline) chart(unit string, first, last datetext.Stamp, limit int64) series {
	period := t.period
	for period.Between(period.Start(first), period.Start(last)) >= limit && period != datetext.Year {
		period = coarser[period]
	}
	chart, counts := series{Title: capitalized(unit) + " per " + string(period)}, t.by(period)
	if t.ofDistinct && period != t.written {
		chart.Title = fmt.Sprintf("%s in the busiest %s of each %s", capitalized(unit), t.written, period)
	}
	skipEmpty := period.Between(period.Start(first), period.Start(last)) >= limit
	for start := period.Start(first); start <= last && start != 0; start = period.Next(start) {
		if counts[start] > 0 || !skipEmpty {
			chart.Bars = append(chart.Bars, bar{name(period, start), counts[start]})
		}
	}
	return chart
}

// gaps returns the longest stretches without lines, and the number of empty periods.
func (t *timeline) gaps(starts []datetext.Stamp) (longest []bar, empty int64) {
	gaps := leaders{n: shownGaps}
	starts = slices.DeleteFunc(slices.Clone(starts), func(start datetext.Stamp) bool { return t.counts[start] == 0 })
	for i := 1; i < len(starts); i++ {
		from := t.period.Next(starts[i-1])
		if length := t.period.Between(from, starts[i]); length > 0 {
			label := name(t.period, from)
			if length > 1 {
				label += " to " + name(t.period, t.period.Previous(starts[i]))
			}
			gaps.offer([]byte(label), length)
			empty += length
		}
	}
	return gaps.best(), empty
}
