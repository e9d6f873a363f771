// Package dedup removes duplicate lines or records. It is exact: they are compared in full.
//
//	lines := beam.Create(s, "a", "b", "a")
//	unique := dedup.Distinct(s, lines, dedup.Params{}) // "a", "b"
//
// Each transform takes a PCollection<string>, in any windows, or the much faster
// PCollection<textfile.Split>. Invalid Params fail the pipeline when it runs.
package dedup

import (
	"errors"
	"reflect"
	"slices"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/filter"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/windows"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	tally.Register(job{})
	tally.Register(firstSeen{})
	tally.Register(members{})
	tally.Register(matching{})
}

// An Order is how lines stand in a part file.
type Order string

// The orders.
const (
	// Sorted is by the bytes of what is compared. Lines without the field come last.
	Sorted Order = "sorted"
	// FirstSeen is the order of the input, which must be splits. It is for [DistinctRuns].
	FirstSeen Order = "first-seen"
)

// Params says what makes two records the same, and which of those is kept. That one is kept
// whole. Strings have no order, so of those the least counts as the first.
type Params struct {
	// Fields, as for [record.Query], are compared in place of the whole record. A record in which
	// all of them are empty or missing is the same as no other.
	Fields []string
	// Field is a shorter way to give one such field by its number.
	Field int
	// Delimiter is the character between the fields of a line, which may then be quoted as in
	// CSV. By default they lie between runs of spaces and tabs.
	Delimiter string
	// Trim ignores blanks around what is compared.
	Trim bool
	// Keep is "first" by default, or "last", "max:FIELD" or "min:FIELD". Numbers compare as
	// numbers, and dates as dates.
	Keep string
	// IgnoreCase compares with Unicode's case folding.
	IgnoreCase bool
	// Repeated keeps only the lines that occur more than once.
	Repeated bool
	// Order is [Sorted] by default.
	Order Order
	// ReadOnce carries the records through the job, where [FirstSeen] would otherwise note their positions
	// and read them again. That suits a pipe, and files that are slow to unpack.
	ReadOnce bool
	// Tally sets the parts, the memory and the scratch folder. Its zero value will do.
	Tally tally.Params
}

// Validate reports what is wrong with p.
func (p Params) Validate() error {
	switch {
	case p.Order != "" && p.Order != Sorted && p.Order != FirstSeen:
		return fault.Params("unknown order %q: use sorted or first-seen", p.Order)
	case p.Field < 0 || slices.Contains(p.Fields, "") || slices.Contains(p.Fields, "0"):
		return fault.Params("dedup.Params.Field is a name, or a number from 1")
	case p.Delimiter != "" && len(p.compared()) == 0:
		return fault.Params("dedup.Params.Delimiter needs dedup.Params.Field")
	}
	_, err := parseKeep(p.Keep)
	return errors.Join(err, p.Tally.Validate())
}

// compared returns the fields that are compared.
func (p Params) compared() []string {
	if p.Field == 0 {
		return p.Fields
	}
	return append([]string{strconv.Itoa(p.Field)}, p.Fields...)
}

// Distinct returns a PCollection<string> with each distinct line of input once. It leaves out those that
// equal one in any of except, which needs the global window.
func Distinct(s beam.Scope, input beam.PCollection, params Params, except ...beam.PCollection) beam.PCollection {
	s = s.Scope("dedup.Distinct")
	if params.Order == FirstSeen {
		return tally.Keys(s, tally.Refuse(s, fault.Params("a PCollection<string> has no order, so dedup.Params.Order cannot apply\n"+
			"Give the result of dedup.DistinctRuns to partfile.Write")))
	}
	if len(except) > 0 {
		return tally.Keys(s, DistinctRuns(s, input, params, except...))
	}
	keys := job{Params: params, Ordered: textfile.IsSplits(input)}
	// In other windows than global or fixed ones each string is an element for Beam's combine, so for plain ones a job would only add work.
	if schema := keys.Schema(); isWindowedStrings(input) && schema.Keeps == tally.Nothing && schema.MinCount == 0 && params.Validate() == nil {
		return filter.Distinct(s, input)
	}
	return tally.Distinct(s, input, keys, params.Tally)
}

func isWindowedStrings(col beam.PCollection) bool {
	return col.IsValid() && col.Type().Type() == reflect.TypeFor[string]() && !windows.IsBatch(col) && !windows.IsFixed(col)
}

// DistinctRuns is [Distinct] with its result left as summed runs, in the order
// asked for: for partfile.Write, or for [tally.Counts] to tell how often each line
// occurs.
func DistinctRuns(s beam.Scope, input beam.PCollection, params Params, except ...beam.PCollection) beam.PCollection {
	s = s.Scope("dedup.DistinctRuns")
	keys := job{Params: params, Ordered: textfile.IsSplits(input), HasExceptions: len(except) > 0}
	// With several parts, a record's key picks its part.
	keys.Rereads = params.Order == FirstSeen && !params.ReadOnce && params.Tally.Scratch != "" && params.Tally.Parts <= 1
	if keys.Rereads {
		input = tally.Rereadable(s, input, params.Tally)
	}
	runs := []beam.PCollection{tally.Run(s, input, keys, params.Tally)}
	keys.Excepted = true
	for _, other := range except {
		runs = append(runs, tally.Aside(s, tally.Run(s, other, keys, params.Tally)))
	}
	switch summed := tally.Sum(s, tally.Flatten(s, runs...)); {
	case keys.Rereads:
		return tally.Select(s, input, summed, tally.Listed)
	case params.Order == FirstSeen:
		return tally.Rekey(s, summed, firstSeen{})
	default:
		return summed
	}
}

// Tally is the ParDo that keys each line. It returns a
// PCollection<KV<int, tally.Runs>> for [tally.Sum], in sorted order.
func Tally(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	return tally.Run(s.Scope("dedup.Tally"), input, job{Params: params, Ordered: textfile.IsSplits(input)}, params.Tally)
}
