package tally

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record"
)

func init() {
	wire.RegisterFn[rekeyFn]()
	wire.RegisterFn[rekeyWithFilesFn]()
}

// A Pass files the rows of summed runs under new keys: to order them by something else, or
// to settle what only the whole input can tell. Its type must have been given to [Register].
type Pass interface {
	// Plan says what becomes of runs with the given schema.
	Plan(from Schema) Plan
	// NewRekeyer is called once for each goroutine, with the totals that the part holds.
	// Those of the whole input are in part 0.
	NewRekeyer(from Schema, totals Totals) (Rekeyer, error)
}

// A Rekeyer gets ranges of a part's rows, in ascending order unless its plan has AnyOrder. It may also be a [Flusher].
type Rekeyer interface {
	Rekey(*Rows, *Emitter) error
}

// A Forker is the [Rekeyer] of a plan with SerialBelow.
type Forker interface {
	// Fork returns a rekeyer for another goroutine, which knows what this one has learnt so far. If that is
	// nothing yet, the fork may be the one that gets the rows below the bound.
	Fork() Rekeyer
}

// A Plan says what a [Pass] makes.
type Plan struct {
	// Schema is that of the new keys, which keep nothing. If they are Ranked, the totals
	// stay those of the old keys.
	Schema Schema
	// Into says which parts the new keys go to.
	Into Placement
	// Parts is for [ByKey]. The default is that of the old keys.
	Parts int
	// Serial gives all rows of a part to one rekeyer, and Grouped all those of a group of the old keys.
	Serial, Grouped bool
	// SerialBelow gives any rows below it to one rekeyer, which must be a [Forker]. The other rows
	// come later, and go to that one or to forks that are made of it then.
	SerialBelow string
	// AnyOrder lets rows come in no order, which is faster for those of a [Schema.Unordered]. Those below
	// SerialBelow still come first, and in order.
	AnyOrder bool
}

// A Placement says which part a new key goes to.
type Placement uint8

// The placements. After the first two, the runs must be summed again.
const (
	// ByKey is the one that the partitioner gives the new key.
	ByKey Placement = iota
	// FirstPart is part 0.
	FirstPart
	// SamePart is that of the old key. Equal new keys in different parts are never summed.
	SamePart
)

// Rekey runs a second pass over summed runs, within the same budget of memory. It takes and
// returns a PCollection<KV<int, Runs>>.
func Rekey(s beam.Scope, summed beam.PCollection, pass Pass) beam.PCollection {
	s = s.Scope("tally.Rekey")
	packed, err := wire.PackWhole(passInTransit{pass})
	if err != nil {
		return Refuse(s, explainPacking(err))
	}
	return beam.ParDo(s, &rekeyFn{Pass: packed, ID: rand.Text()}, needRuns(s, "tally.Rekey", summed))
}

// RekeyWithFiles is [Rekey] for a pass that calls [Rows.Locate]. splits is a PCollection<textfile.Split>.
func RekeyWithFiles(s beam.Scope, summed beam.PCollection, pass Pass, splits beam.PCollection) beam.PCollection {
	s = s.Scope("tally.RekeyWithFiles")
	packed, err := wire.PackWhole(passInTransit{pass})
	if err = cmp.Or(explainPacking(err), needSplits(splits)); err != nil {
		return Refuse(s, err)
	}
	return beam.ParDo(s, &rekeyWithFilesFn{Pass: packed, ID: rand.Text()}, needRuns(s, "tally.RekeyWithFiles", summed), beam.SideInput{Input: splits})
}

type rekeyWithFilesFn struct {
	Pass wire.Packed[passInTransit]
	ID   string
}

func (fn *rekeyWithFilesFn) ProcessElement(ctx context.Context, part int, runs Runs, splits func(*record.Split) bool, emit func(int, Runs)) error {
	plain := &rekeyFn{Pass: fn.Pass, ID: fn.ID}
	for _, input := range joinSplits(splits) {
		for _, r := range input.Ranges {
			plain.files = append(plain.files, r.File)
		}
	}
	if err := plain.Setup(); err != nil {
		return err
	}
	return plain.ProcessElement(ctx, part, runs, emit)
}

type passInTransit struct{ Pass Pass }

type rekeyFn struct {
	Pass  wire.Packed[passInTransit]
	ID    string
	pass  Pass
	files []record.File
}

func (fn *rekeyFn) Setup() error {
	sent, err := fn.Pass.Unpack()
	fn.pass = sent.Pass
	return fault.Mark(err)
}

func (fn *rekeyFn) ProcessElement(ctx context.Context, part int, runs Runs, emit func(int, Runs)) error {
	from := runs.Schema()
	from.Unordered = false // it was said of this pass, so a schema made from it must not say it of the next
	plan := fn.pass.Plan(from)
	like := fn.emptyResult(runs, plan)
	var byPart [][]engine.Run
	var totals Totals
	err := runs.whilePermitted(ctx, func(ctx context.Context) (err error) {
		byPart, totals, err = fn.recount(ctx, runs.content, plan, like.Parts())
		return err
	})
	if err != nil {
		return fault.Mark(err)
	}
	if plan.Into != SamePart {
		part = 0
	}
	like.emitAll(byPart, totals, func(offset int, runs Runs) { emit(part+offset, runs) })
	return nil
}

func (fn *rekeyFn) emptyResult(from Runs, plan Plan) Runs {
	c := from.Emptied().content
	c.Schema, c.Summed, c.Ranking = plan.Schema, plan.Into == SamePart, ""
	// Such keys are not where the partitioner would put them.
	if plan.Schema.Ranked || plan.Into != ByKey {
		c.Ranking = fn.ID
	}
	config := &c.Sorted.Config
	config.Group = plan.Schema.Group
	if plan.Into == ByKey {
		config.Parts = cmp.Or(plan.Parts, config.Parts)
	}
	return Runs{c}
}

func (fn *rekeyFn) recount(ctx context.Context, from content, plan Plan, parts int) ([][]engine.Run, Totals, error) {
	if !from.Summed {
		return nil, Totals{}, errNotSummed
	}
	if from.Selection != nil {
		return nil, Totals{}, fault.Params("records in the order of their input have no keys left for Top or another pass; use sorted order")
	}
	if plan.Schema.Keeps != Nothing {
		return nil, Totals{}, fault.Params("a tally.Pass has no records to keep, so tally.Schema.Keeps must not be set")
	}
	if plan.Into != ByKey {
		parts = 1
	}
	var flushes []func() error
	newRekeyer := fn.rekeyers(from, plan)
	byPart, merged, err := from.Sorted.Recount(ctx, engine.Recount{
		Parts: parts, Group: plan.Schema.Group, Unordered: plan.Schema.Unordered, AnyOrder: plan.AnyOrder,
		Serial: plan.Serial, SerialBelow: plan.SerialBelow, Grouped: plan.Grouped, MinCount: from.Schema.MinCount,
		NewVisitor: func(into *engine.Table) func(*engine.Records) error {
			emit := newEmitter(plan.Schema, into)
			rekeyer, err := newRekeyer()
			flushes = append(flushes, func() error {
				if flusher, ok := rekeyer.(Flusher); ok && err == nil {
					err = flusher.Flush(emit)
				}
				return cmp.Or(err, emit.err)
			})
			return func(records *engine.Records) error {
				if err != nil {
					return err
				}
				rows := from.Schema.rows(records)
				rows.files = fn.files
				return protect(func() error { return rekeyer.Rekey(rows, emit) })
			}
		},
		Finish: func() (err error) {
			for _, flush := range flushes {
				err = cmp.Or(err, protect(flush))
			}
			return err
		},
	})
	return byPart, from.totalsWith(merged), err
}

// rekeyers returns what makes the rekeyers of one part.
func (fn *rekeyFn) rekeyers(from content, plan Plan) func() (Rekeyer, error) {
	var first Forker
	return func() (Rekeyer, error) {
		if first != nil {
			return first.Fork(), nil
		}
		rekeyer, err := fn.pass.NewRekeyer(from.Schema, from.Totals)
		if err != nil || plan.SerialBelow == "" {
			return rekeyer, err
		}
		if first, _ = rekeyer.(Forker); first == nil {
			return nil, fault.Params("tally.Plan.SerialBelow needs a tally.Forker, and %T is none", rekeyer)
		}
		return rekeyer, nil
	}
}

// AsRanked returns the schema of a pass that only ranks the rows of s.
func (s Schema) AsRanked() Schema {
	if s.Keeps >= FirstValue {
		s.Columns = nil
	}
	s.Keeps, s.MinCount, s.Group, s.Ranked = Nothing, 0, 0, true
	return s
}
