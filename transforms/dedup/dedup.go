// Package dedup removes duplicate lines. It is exact: lines are compared in full.
//
//	lines := beam.Create(s, "a", "b", "a")
//	unique := dedup.Distinct(s, lines, dedup.Params{}) // "a", "b"
//
// Each transform takes a PCollection<string>, in any windows, or the much faster
// PCollection<textfile.Split>. Invalid Params fail the pipeline when it runs.
package dedup

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/stage"
	"github.com/beamtally/beamtally/internal/text/field"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	gob.Register(job{})
	register.DoFn4x1[context.Context, int, tally.Runs, func(int, tally.Runs), error](&firstSeenFn{})
}

// An Order is how lines stand in a part file.
type Order string

// The orders.
const (
	// Sorted is by the bytes of what is compared. Lines without the field come last.
	Sorted Order = "sorted"
	// FirstSeen is the order of the input, which must be splits.
	FirstSeen Order = "first-seen"
)

// Params says what makes two lines the same, and which lines are kept. Of lines
// that are the same, the first in input order is kept whole; strings have no
// order, so of those the least is.
type Params struct {
	// Field, counted from 1, is compared in place of the whole line. A line without
	// that field is the same as no other.
	Field int
	// Delimiter is the character between fields, which may then be quoted as in
	// CSV. By default fields lie between runs of spaces and tabs.
	Delimiter string
	// IgnoreCase compares with Unicode's case folding.
	IgnoreCase bool
	// Repeated keeps only the lines that occur more than once.
	Repeated bool
	// Order is [Sorted] by default.
	Order Order
	// Tally sets the parts, the memory and the scratch folder. Its zero value will do.
	Tally tally.Params
}

// Validate reports what is wrong with p.
func (p Params) Validate() error {
	if p.Order != "" && p.Order != Sorted && p.Order != FirstSeen {
		return fmt.Errorf("unknown order %q: use sorted or first-seen", p.Order)
	}
	_, err := field.New(p.Field, p.Delimiter)
	return errors.Join(err, p.Tally.Validate())
}

// Distinct returns a PCollection<string> with each distinct line of input once.
func Distinct(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	s = s.Scope("dedup.Distinct")
	return tally.Keys(s, DistinctRuns(s, input, params))
}

// DistinctRuns is [Distinct] with its result left as summed runs, in the order
// asked for: for partfile.Write, or for [tally.Counts] to tell how often each line
// occurs.
func DistinctRuns(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	summed := tally.Sum(s, Tally(s, input, params))
	if params.Order != FirstSeen {
		return summed
	}
	return beam.ParDo(s.Scope("dedup.FirstSeen"), &firstSeenFn{}, summed)
}

// Tally is the ParDo that keys each line. It returns a
// PCollection<KV<int, tally.Runs>> for [tally.Sum], in sorted order.
func Tally(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	return stage.Tally(s.Scope("dedup.Tally"), input, job{params, stage.IsSplits(input)}, params.Tally)
}

// firstSeenFn files the lines of a part under their first positions.
type firstSeenFn struct{}

func (*firstSeenFn) ProcessElement(ctx context.Context, part int, runs tally.Runs, emit func(int, tally.Runs)) error {
	byPart, totals, err := runs.Recount(ctx, engine.Recount{Parts: 1, NewVisitor: func(into *engine.Table) func(*engine.Records) error {
		var key []byte
		return func(records *engine.Records) error {
			for records.Next() {
				key = engine.AppendRanked(key[:0], records.Position(), records.Text())
				into.PutNew(key, records.Count)
			}
			return nil
		}
	}})
	if err != nil {
		return wire.Mark(err)
	}
	emit(part, tally.Runs{List: byPart[0], Config: runs.Config, View: engine.View{Layout: engine.Ranked}, Totals: totals})
	return nil
}
