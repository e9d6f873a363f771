package dates

import (
	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/transforms/tally"
)

// extents holds the first and last period of each line of time.
type extents map[timeline]extent

// Each group has a line of time, and a second one for periods without a year.
type timeline struct {
	columns  string
	yearless bool
}

type extent struct {
	first, last datetext.Stamp
	// seen is about how many periods have counts.
	seen int64
}

func (e extent) with(start datetext.Stamp) extent {
	if e.seen == 0 {
		e.first = start
	}
	if start != e.last {
		e.seen++
	}
	e.first, e.last = min(e.first, start), max(e.last, start)
	return e
}

func (e extent) holds(start datetext.Stamp) bool { return e.first <= start && start <= e.last }

func (e extents) extend(columns []byte, start datetext.Stamp) {
	line := timeline{string(columns), start.Year() == 0}
	e[line] = e[line].with(start)
}

// Flush adds zero to every period within each extent. There are none unless Fill is set.
func (n *namer) Flush(emit *tally.Emitter) error {
	n.flushValues(emit)
	var empty int64
	for _, e := range n.extents {
		empty += n.By.Between(e.first, e.last) - e.seen
		if empty >= MaxFill {
			return fault.Limit("dates.Params.Fill would add more than the limit of %d empty periods from %s to %s\nUse a coarser dates.Params.By, or look for a stray date",
				MaxFill, n.By.AppendKey(nil, e.first), n.By.AppendKey(nil, e.last))
		}
	}
	for line, e := range n.extents {
		for start := e.first; start < e.last; start = n.By.Next(start) {
			if n.existed(start) {
				n.key = n.appendKey(n.key[:0], start, []byte(line.columns))
				emit.Add(n.key, 0)
			}
		}
	}
	return nil
}

// existed is false for a period that the clocks of the zone have skipped. Without a year, nothing says
// that there was a 29 February either.
func (r *rules) existed(start datetext.Stamp) bool {
	if start.Year() == 0 {
		return start.Month() != 2 || start.Day() != 29
	}
	if r.zone == nil {
		return true
	}
	shown := func(minute datetext.Stamp) bool { return datetext.FromTime(minute.Time(r.zone)) == minute }
	return shown(start) || shown(Minute.Previous(r.By.Next(start)))
}
