package report

import (
	"fmt"

	"github.com/beamtally/beamtally/internal/text/datetext"
)

// maxGroups is how many groups get a chart. More would not be read, and each costs memory.
const maxGroups = 20

// groups holds a timeline for each value of datecount's --group.
type groups struct {
	// totals is filled by a first reading, which tells the largest groups.
	totals    map[string]int64
	timelines map[string]*timeline
}

// count is the first reading.
func (g *groups) count(group []byte, count int64) {
	if g.totals == nil {
		g.totals = map[string]int64{}
	}
	g.totals[string(group)] += count
}

// largest returns the groups that get a chart.
func (g *groups) largest() []bar {
	top := leaders{n: maxGroups}
	for group, total := range g.totals {
		top.offer([]byte(group), total)
	}
	return top.best()
}

// choose ends the first reading.
func (g *groups) choose(ofDistinct bool) {
	g.timelines = map[string]*timeline{}
	for _, group := range g.largest() {
		g.timelines[group.Label] = &timeline{ofDistinct: ofDistinct}
	}
}

// add is the second reading.
func (g *groups) add(date, group []byte, count int64) {
	if t := g.timelines[string(clipped(group))]; t != nil {
		t.add(date, count)
	}
}

// charts returns a series for each of the largest groups, all over the same periods.
func (g *groups) charts(unit string, first, last datetext.Stamp, limit int64) (charts []series) {
	for _, group := range g.largest() {
		if t := g.timelines[group.Label]; t.keys > 0 {
			chart := t.chart(unit, first, last, limit)
			chart.Title = fmt.Sprintf("%s: %s", chart.Title, harmless(group.Label))
			charts = append(charts, chart)
		}
	}
	return charts
}
