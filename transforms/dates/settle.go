package dates

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/transforms/tally"
)

// settlement is the pass that sees all that was found. It picks the reading of ambiguous
// dates, and names the periods.
type settlement struct{ Params }

func (s settlement) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: from, Into: tally.ByKey, Parts: s.Tally.Parts, Serial: true}
}

func (s settlement) NewRekeyer(_ tally.Schema, totals tally.Totals) (tally.Rekeyer, error) {
	rules, err := s.compile()
	return &namer{rules: rules, totals: totals}, err
}

const sayWhich = "\nSay which with dates.Params.Format, such as dates.Params.Format=%d/%m/%Y or dates.Params.Format=%m/%d/%Y"

// evidence holds a date that exists only with the day first, one that exists only with the
// month first, and one that exists both ways.
type evidence struct{ dayFirst, monthFirst, ambiguous datetext.Stamp }

// reading returns the tag of the reading that the evidence allows.
func (e evidence) reading() (byte, error) {
	written := func(first, second int, date datetext.Stamp) string {
		return fmt.Sprintf("%d/%d/%d", first, second, date.Year())
	}
	switch d, m, a := e.dayFirst, e.monthFirst, e.ambiguous; {
	case d != 0 && m != 0:
		return 0, fault.Input("the dates contradict each other: the day comes first in %s, and the month in %s%s",
			written(d.Day(), d.Month(), d), written(m.Month(), m.Day(), m), sayWhich)
	case d != 0:
		return tagDayFirst, nil
	case m == 0 && a != 0:
		return 0, fault.Input("no date shows whether the day or the month comes first, as in %s%s", written(a.Day(), a.Month(), a), sayWhich)
	}
	return tagMonthFirst, nil
}

func (r rules) noDateError(totals tally.Totals) error {
	sought := "a date such as " + datetext.Spellings
	if r.Format != "" {
		sought = fmt.Sprintf("a date that fits %q", r.Format)
	}
	if r.By.Grain() != datetext.Days {
		sought += ", with a time of day"
	}
	if r.Field != 0 {
		sought += fmt.Sprintf(", in field %d", r.Field)
	}
	message := fmt.Sprintf("no line has a date: looked for %s\nThe first line is %q. Describe its date with dates.Params.Format", sought, totals.Notes[r.skipNote()].Example)
	if r.Field != 0 {
		message += ", or check dates.Params.Field and dates.Params.Delimiter"
	}
	if totals.InvalidText.Count > 0 {
		message += ", or name its encoding with textfile.Params.Encoding"
	}
	return fault.Input("%s", message)
}

// namer turns the keys of the first pass into the names of periods.
type namer struct {
	rules
	totals   tally.Totals
	evidence evidence
	// Periods with a year and those without are two separate lines of time.
	dated, yearless extent
	key             []byte
}

// extent is the first and last of some periods, and how many were seen.
type extent struct {
	first, last datetext.Stamp
	seen        int
}

func (n *namer) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() && rows.Key()[0] != tagRejected {
		switch tag, stamp := rows.Key()[0], datetext.Stamp(binary.BigEndian.Uint64(rows.Key()[1:])); tag {
		case tagOnlyDayFirst:
			n.evidence.dayFirst = cmp.Or(n.evidence.dayFirst, stamp)
		case tagOnlyMonthFirst:
			n.evidence.monthFirst = cmp.Or(n.evidence.monthFirst, stamp)
		case tagAmbiguous:
			n.evidence.ambiguous = cmp.Or(n.evidence.ambiguous, stamp)
		default:
			reading, err := n.evidence.reading()
			if err != nil {
				return err
			}
			if tag == tagCertain || tag == reading {
				n.put(emit, stamp, rows.Count())
				n.extend(stamp)
			}
		}
	}
	return nil
}

func (n *namer) put(into *tally.Emitter, start datetext.Stamp, count int64) {
	n.key = n.By.AppendKey(n.key[:0], start)
	into.Add(n.key, count)
}

func (n *namer) extend(start datetext.Stamp) {
	e := &n.dated
	if start.Year() == 0 {
		e = &n.yearless
	}
	e.seen++
	if e.seen == 1 {
		e.first = start
	}
	e.first, e.last = min(e.first, start), max(e.last, start)
}

// Flush adds zero to every period within each extent, if that was asked for.
func (n *namer) Flush(into *tally.Emitter) error {
	if n.totals.Lines > 0 && n.dated.seen+n.yearless.seen == 0 {
		return n.noDateError(n.totals)
	}
	if !n.Fill {
		return nil
	}
	for _, e := range []extent{n.dated, n.yearless} {
		if e.seen > 0 && n.By.Between(e.first, e.last)-int64(e.seen) >= MaxFill {
			return fault.Limit("dates.Params.Fill would add more than the limit of %d empty periods from %s to %s\nUse a coarser dates.Params.By, or look for a stray date",
				MaxFill, n.By.AppendKey(nil, e.first), n.By.AppendKey(nil, e.last))
		}
		for start := e.first; start < e.last; start = n.By.Next(start) {
			// Without a year, nothing says that there was a 29 February.
			if start.Year() != 0 || start.Month() != 2 || start.Day() != 29 {
				n.put(into, start, 0)
			}
		}
	}
	return nil
}

// rejection is the pass that sets the lines without a date apart, in their order.
type rejection struct{}

func (rejection) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: tally.Schema{Name: "rejects", Options: from.Options, Ranked: true}}
}

func (r rejection) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return r, nil }

func (rejection) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() {
		if key := rows.Key(); key[0] == tagRejected {
			emit.Rank(binary.BigEndian.Uint64(key[1:]), nil, key[1+8:], rows.Count())
		}
	}
	return nil
}
