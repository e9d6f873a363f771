package dates

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/stage"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	register.DoFn5x1[context.Context, int, tally.Runs, func(int, tally.Runs), func(int, tally.Runs), error](&settleFn{})
}

// settleFn sees all that was found. It picks the reading of ambiguous dates, names
// the periods, and sets the rejected lines apart.
type settleFn struct {
	Params wire.Packed[Params]
	rules  rules
}

func (fn *settleFn) Setup() error {
	params, err := fn.Params.Unpack()
	if err == nil {
		fn.rules, err = params.compile()
	}
	return wire.Mark(err)
}

func (fn *settleFn) ProcessElement(ctx context.Context, _ int, found tally.Runs, counts, rejects func(int, tally.Runs)) error {
	reading, err := fn.rules.settle(found.Totals)
	if err != nil {
		return wire.Mark(err)
	}
	config := stage.Config(fn.rules.Tally)
	names := namer{rules: fn.rules, reading: reading}
	byPart, _, err := found.Recount(ctx, engine.Recount{Parts: config.Parts, Serial: true, NewVisitor: names.visitor, Finish: names.fill})
	if err != nil {
		return wire.Mark(err)
	}
	engine.Emit(byPart, tally.Runs{Config: config, Totals: found.Totals}, counts)
	if !fn.rules.KeepRejects {
		return nil
	}
	byPart, _, err = found.Recount(ctx, engine.Recount{Parts: 1, NewVisitor: rejectsVisitor})
	if err == nil {
		engine.Emit(byPart, tally.Runs{Config: found.Config, View: engine.View{Layout: engine.Ranked}}, rejects)
	}
	return wire.Mark(err)
}

// settle returns the tag of the reading that the data allows.
func (r rules) settle(totals engine.Totals) (reading byte, err error) {
	const fix = "\nSay which with --date-format, such as --date-format=%d/%m/%Y or --date-format=%m/%d/%Y"
	switch dayFirst, monthFirst := totals.DayFirst, totals.MonthFirst; {
	case totals.Lines > 0 && totals.Records == 0:
		return 0, r.noDateError(totals)
	case dayFirst.Count > 0 && monthFirst.Count > 0:
		return 0, fmt.Errorf("the dates contradict each other: the day comes first in %q, and the month in %q%s", dayFirst.Example, monthFirst.Example, fix)
	case dayFirst.Count > 0:
		return tagDayFirst, nil
	case monthFirst.Count == 0 && totals.Ambiguous.Count > 0:
		return 0, fmt.Errorf("no date shows whether the day or the month comes first, as in %q%s", totals.Ambiguous.Example, fix)
	}
	return tagMonthFirst, nil
}

func (r rules) noDateError(totals engine.Totals) error {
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
	message := fmt.Sprintf("no line has a date: looked for %s\nThe first line is %q. Describe its date with --date-format", sought, totals.Unmatched.Example)
	if r.Field != 0 {
		message += ", or check --field and --delimiter"
	}
	if totals.InvalidText.Count > 0 {
		message += ", or name its encoding with --encoding"
	}
	return errors.New(message)
}

// namer turns the keys of the first pass into the names of periods.
type namer struct {
	rules
	reading byte
	// Periods with a year and those without are two separate lines of time.
	dated, yearless extent
	key             []byte
}

// extent is the first and last of some periods, and how many were seen.
type extent struct {
	first, last datetext.Stamp
	seen        int
}

func (n *namer) visitor(into *engine.Table) func(*engine.Records) error {
	return func(records *engine.Records) error {
		for records.Next() && records.Key[0] != tagRejected {
			if tag := records.Key[0]; tag == tagCertain || tag == n.reading {
				start := datetext.Stamp(binary.BigEndian.Uint64(records.Key[1:]))
				n.put(into, start, records.Count)
				n.extend(start)
			}
		}
		return nil
	}
}

func (n *namer) put(into *engine.Table, start datetext.Stamp, count int64) {
	n.key = n.By.AppendKey(n.key[:0], start)
	into.Put(n.key, count)
}

func (n *namer) extend(start datetext.Stamp) {
	e := &n.dated
	if start.Year() == 0 {
		e = &n.yearless
	}
	if e.seen++; e.seen == 1 {
		e.first = start
	}
	e.first, e.last = min(e.first, start), max(e.last, start)
}

// fill adds zero to every period within each extent, if that was asked for.
func (n *namer) fill(into *engine.Table) error {
	if !n.Fill {
		return nil
	}
	for _, e := range []extent{n.dated, n.yearless} {
		if e.seen > 0 && n.By.Between(e.first, e.last)-int64(e.seen) >= MaxFill {
			return fmt.Errorf("--fill would add more than the limit of %d empty periods from %s to %s\nUse a coarser --by, or look for a stray date",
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

func rejectsVisitor(into *engine.Table) func(*engine.Records) error {
	return func(records *engine.Records) error {
		for records.Next() {
			if records.Key[0] == tagRejected {
				into.PutNew(records.Key[1:], records.Count)
			}
		}
		return nil
	}
}
