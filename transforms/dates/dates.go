// Package dates counts lines by the first date in each.
//
//	lines := beam.Create(s, "2012-3-1 A", "[01/Mar/2012:10:00:00 +0000] B")
//	counts := dates.Count(s, lines, dates.Params{}) // "2012-03-01": 2
//
// It never guesses. Whether 3/9/2024 is in March or September is settled from all
// the data of a window, and the pipeline fails where the data cannot settle it or
// contradicts itself. In the global window it also fails if no line has a date. With
// sessions or triggers no step sees all of a window, so such a date needs a Format.
//
// Each transform takes a PCollection<string>, in any windows, or the much faster
// PCollection<textfile.Split>. Invalid Params fail the pipeline when it runs.
package dates

import (
	"cmp"
	"errors"
	"strconv"
	"time"
	_ "time/tzdata" // workers' containers may have no zone files

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/windows"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/lines"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	tally.Register(job{})
	tally.Register(settlement{})
	tally.Register(rejection{})
}

// A Period is what dates are counted by.
type Period = datetext.Period

// The periods, with a key of each. A date without a year has a key without one.
const (
	Minute = datetext.Minute // 2025-03-09T10:05
	Hour   = datetext.Hour   // 2025-03-09T10
	Day    = datetext.Day    // 2025-03-09
	Week   = datetext.Week   // 2025-W10, by ISO 8601
	Month  = datetext.Month  // 2025-03
	Year   = datetext.Year   // 2025
)

// Params says where dates are, how they are written, and what they are counted by.
type Params struct {
	// Field, counted from 1, is where the date must start. By default it may stand
	// anywhere in the line.
	Field int
	// Delimiter is the character between fields, which may then be quoted as in
	// CSV. By default fields lie between runs of spaces and tabs.
	Delimiter string
	// Format is a strptime pattern, such as "%d/%m/%y" or "%s". By default the
	// usual spellings are found, in any mix.
	Format string
	// Year is given to dates that have none, which otherwise count as "06-14".
	Year int

	// By is [Day] by default.
	By Period
	// Zone, such as "Asia/Tokyo", is what times are converted to. By default dates
	// count as they are written, and one without a time always does.
	Zone string
	// InputZone is the zone of times that have no offset. The default is UTC.
	InputZone string
	// Fill adds the empty periods between the first and the last, up to [MaxFill].
	Fill bool
	// Top, if set, keeps only so many of the busiest periods.
	Top int
	// KeepRejects makes [CountRuns] return the lines without a date.
	KeepRejects bool
	// Tally sets the parts, the memory and the scratch folder. Its zero value will do.
	Tally tally.Params
}

// MaxFill is the most empty periods that Fill adds: nearly ten years of minutes.
const MaxFill = 5_000_000

// Validate reports what is wrong with p.
func (p Params) Validate() error {
	_, err := p.compile()
	return errors.Join(err, p.Tally.Validate())
}

// rules are Params made ready for use.
type rules struct {
	Params
	finder datetext.Finder
	// grain is how much of a time is needed before it is converted.
	grain           datetext.Grain
	zone, inputZone *time.Location
}

func (p Params) compile() (r rules, err error) {
	p.By = cmp.Or(p.By, Day)
	r = rules{Params: p, grain: p.By.Grain()}
	switch {
	case !p.By.Valid():
		return r, fault.Params("unknown period %q: use minute, hour, day, week, month or year", p.By)
	case p.Year < 0 || p.Year > 9999:
		return r, fault.Params("dates.Params.Year must be from 1 to 9999, not %d", p.Year)
	case p.Top < 0:
		return r, fault.Params("dates.Params.Top cannot be negative")
	case p.InputZone != "" && p.Zone == "":
		return r, fault.Params("dates.Params.InputZone needs dates.Params.Zone: without it, dates count as they are written")
	case p.Delimiter != "" && p.Field == 0:
		return r, fault.Params("dates.Params.Delimiter needs dates.Params.Field")
	}
	if err := lines.Validate(p.query()); err != nil {
		return r, err
	}
	if p.Format != "" {
		if r.finder.Pattern, err = datetext.Compile(p.Format); err != nil {
			return r, fault.Params("dates.Params.Format %q: %w", p.Format, err)
		}
	}
	if p.Zone != "" {
		r.grain = datetext.Minutes
		if r.zone, err = loadZone(p.Zone); err == nil {
			r.inputZone, err = loadZone(p.InputZone)
		}
	}
	r.finder.Clock = r.grain != datetext.Days
	if err == nil && r.finder.Clock && r.finder.Pattern != nil && !r.finder.Pattern.HasTime() {
		err = fault.Params("dates.Params.Format %q has no time of day, which dates.Params.Zone, dates.Params.By=hour and dates.Params.By=minute need; add %%H:%%M", p.Format)
	}
	return r, err
}

func (p Params) query() record.Query {
	if p.Field == 0 {
		return record.Query{}
	}
	return record.Query{Fields: []string{strconv.Itoa(p.Field)}, Delimiter: p.Delimiter}
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // each worker would have its own
		return nil, fault.Params("unknown time zone %q: use a name such as UTC or Asia/Tokyo", name)
	}
	return zone, nil
}

// Count counts the lines of input by date and returns a
// PCollection<KV<string, int64>>.
func Count(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	s = s.Scope("dates.Count")
	params.KeepRejects = false
	if !windows.IsWhole(input) && !params.Fill && params.Top == 0 {
		return tally.Count(s, input, job{Params: params, Final: true}, params.Tally)
	}
	counts, _ := CountRuns(s, input, params)
	return tally.Counts(s, counts)
}

// CountRuns is [Count] with its result left as summed runs, for partfile.Write. With
// KeepRejects, rejects is summed runs too: the lines without a date, in input order.
func CountRuns(s beam.Scope, input beam.PCollection, params Params) (counts, rejects beam.PCollection) {
	s = s.Scope("dates.CountRuns")
	found := find(s, input, params)
	counts = tally.Top(s, tally.Rekey(s, found, settlement{params}), params.Top)
	return counts, tally.Rekey(s, found, rejection{})
}

// Tally finds the dates and settles how they are read. It returns a
// PCollection<KV<int, tally.Runs>> for [tally.Sum], and leaves Top to [tally.Top].
func Tally(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	s = s.Scope("dates.Tally")
	return tally.Rekey(s, find(s, input, params), settlement{params})
}

// find is the first pass. Periods are few, and all must meet in one part to be settled.
func find(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	means := params.Tally
	means.Parts = 1
	return tally.Sum(s, tally.Run(s, input, job{Params: params}, means))
}
