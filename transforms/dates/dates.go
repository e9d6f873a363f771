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
	"errors"
	_ "time/tzdata" // workers' containers may have no zone files

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/internal/runner/windows"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	register.Function2x2(tagAsEarlier)
	register.Function2x2(withoutKeys)
	tally.Register(job{})
	tally.Register(settlement{})
	tally.Register(rejection{})
	tally.Register(distinction{})
	tally.Register(groupRanking{})
	tally.Register(groupLeaders{})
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
	// FieldName, as for [record.Query], is where the date must start. By default it may stand anywhere
	// in a line. In JSON it is in the field that is usual for a time. Failing that, and in a table, it
	// is in the only one that has dates.
	FieldName string
	// Field is a shorter way to give that field by its number.
	Field int
	// TimeField is for records that have the time of day in a field of its own. Its value takes the place of any time
	// in the date's, or else follows that after a space.
	TimeField string
	// Delimiter is the character between the fields of a line, which may then be quoted as in
	// CSV. By default they lie between runs of spaces and tabs.
	Delimiter string
	// Format is a strptime pattern, such as "%d/%m/%y" or "%s". By default the
	// usual spellings are found, in any mix.
	Format string
	// Year is the one in which a log without years begins. Its dates past New Year get the next.
	// Strings have no order, so theirs do only if those of a window span under half a year.
	// Without Year, dates count as "06-14".
	Year int

	// By is [Day] by default.
	By Period
	// Zone, such as "Asia/Tokyo", is what times are converted to. By default dates
	// count as they are written, and one without a time always does.
	Zone string
	// InputZone is the zone of times that have no offset. The default is UTC.
	InputZone string
	// Since and Until are the first and the last period to count, such as "2024-03-09", after
	// conversion to Zone.
	Since, Until string
	// Group is a field whose values are counted apart. It becomes the second column of the key, and
	// Fill and Top apply within each group.
	Group string
	// Distinct is a field whose different values are counted, in place of the records.
	Distinct string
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

// Count counts the records of input by date and returns a PCollection<KV<string, int64>>. With a
// Group, [tally.CutColumn] takes a key apart.
func Count(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	s = s.Scope("dates.Count")
	params.KeepRejects = false
	if input.IsValid() && !windows.IsWhole(input) && !params.Fill && params.Top == 0 && params.Distinct == "" {
		return tally.Count(s, input, job{Params: params, Final: true}, params.Tally)
	}
	counts, _ := CountRuns(s, input, params)
	return tally.Counts(s, counts)
}

// CountRuns is [Count] with its result left as summed runs, for partfile.Write. It adds any earlier
// counts, each as Count gives them. With KeepRejects, rejects is summed runs too: the records without
// a date, in input order.
func CountRuns(s beam.Scope, input beam.PCollection, params Params, earlier ...beam.PCollection) (counts, rejects beam.PCollection) {
	s = s.Scope("dates.CountRuns")
	found := find(s, input, params, earlier)
	counts = settle(s, found, params)
	if params.Group == "" || params.Top == 0 {
		counts = tally.Top(s, counts, params.Top)
	} else {
		ranked := tally.Sum(s, tally.Rekey(s, tally.Sum(s, counts), groupRanking{}))
		counts = tally.Rekey(s, ranked, groupLeaders{params.Top})
	}
	if !params.KeepRejects {
		found = beam.ParDo(s, withoutKeys, found)
	}
	return counts, tally.Rekey(s, found, rejection{})
}

// Tally finds the dates and settles how they are read. It returns a
// PCollection<KV<int, tally.Runs>> for [tally.Sum], and leaves Top to [tally.Top].
func Tally(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	s = s.Scope("dates.Tally")
	return settle(s, find(s, input, params, nil), params)
}

// find is the first pass. All that it finds must meet in one part to be settled.
func find(s beam.Scope, input beam.PCollection, params Params, earlier []beam.PCollection) beam.PCollection {
	means := params.Tally
	means.Parts = 1
	runs := []beam.PCollection{tally.Run(s, input, job{Params: params}, means)}
	for _, counts := range earlier {
		runs = append(runs, tally.FromCounts(s, beam.ParDo(s, tagAsEarlier, counts), tally.Schema{}, means))
	}
	return tally.Sum(s, tally.Flatten(s, runs...))
}

func tagAsEarlier(key string, count int64) (string, int64) { return string(tagEarlier) + key, count }

func withoutKeys(part int, runs tally.Runs) (int, tally.Runs) { return part, runs.Emptied() }

func settle(s beam.Scope, found beam.PCollection, params Params) beam.PCollection {
	settled := tally.Rekey(s, found, settlement{params})
	if params.Distinct == "" {
		return settled
	}
	return tally.Rekey(s, tally.Sum(s, settled), distinction{params})
}
