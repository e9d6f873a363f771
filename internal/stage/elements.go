package stage

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/text/lines"
	"github.com/beamtally/beamtally/transforms/tally"
)

// assumedBundles shares out the allowance of inline runs where the number of
// bundles cannot be known.
const assumedBundles = 16

// stringsFn gathers the strings of a bundle into blocks. One is counted on another
// goroutine while Beam delivers the next.
type stringsFn struct {
	Plan wire.Packed[plan]
	// EmitEach is for windows: what FinishBundle emits lands in the global one.
	EmitEach bool

	plan plan
	// ctx is the bundle's. As an argument it would cost Beam time on each element.
	ctx       context.Context
	collector *engine.Collector
	tokenizer Tokenizer
	// While counting runs, it alone may use the tokenizer, full and lines.
	counting      *errgroup.Group
	filling, full *lines.Block
	lines         int64
}

func (fn *stringsFn) Setup() (err error) {
	fn.plan, err = unpack(fn.Plan)
	if fn.EmitEach {
		fn.plan.Config.Scratch = "" // a file for each element would be absurd
	}
	return err
}

func (fn *stringsFn) StartBundle(ctx context.Context, _ func(int, tally.Runs)) (err error) {
	fn.ctx = ctx
	fn.collector = engine.NewCollector(ctx, fn.plan.Config, assumedBundles)
	fn.counting, fn.filling, fn.full = &errgroup.Group{}, &lines.Block{}, &lines.Block{}
	fn.tokenizer, err = fn.plan.Job.NewTokenizer(fn.collector)
	return wire.Mark(err)
}

func (fn *stringsFn) ProcessElement(line string, emit func(int, tally.Runs)) error {
	const blockSize = 256 << 10
	if fn.filling.Append(line); fn.EmitEach {
		return fn.flush(emit)
	}
	if len(fn.filling.Text) < blockSize {
		return nil
	}
	err := fn.counting.Wait()
	if err == nil && fn.collector.HasInlineRuns() {
		err = fn.emit(engine.Totals{}, emit)
	}
	if err == nil {
		fn.swapBlocks()
		fn.counting.Go(fn.count)
	}
	return wire.Mark(err)
}

func (fn *stringsFn) FinishBundle(emit func(int, tally.Runs)) error {
	defer func() { fn.collector, fn.tokenizer, fn.filling, fn.full = nil, nil, nil, nil }()
	if fn.EmitEach || fn.filling.Position == 0 && len(fn.filling.Text) == 0 {
		return nil
	}
	return fn.flush(emit)
}

func (fn *stringsFn) swapBlocks() {
	fn.filling, fn.full = fn.full, fn.filling
	fn.filling.Follow(fn.full)
}

func (fn *stringsFn) count() error {
	err := fn.tokenizer.Tokenize(fn.full)
	fn.lines += int64(fn.full.LineCount())
	return err
}

func (fn *stringsFn) flush(emit func(int, tally.Runs)) error {
	if err := fn.counting.Wait(); err != nil {
		return wire.Mark(err)
	}
	fn.swapBlocks()
	if err := fn.count(); err != nil {
		return wire.Mark(err)
	}
	totals, err := fn.tokenizer.Flush()
	if err != nil {
		return wire.Mark(err)
	}
	totals.Lines, fn.lines = fn.lines, 0
	return wire.Mark(fn.emit(totals, emit))
}

func (fn *stringsFn) emit(totals engine.Totals, emit func(int, tally.Runs)) error {
	byPart, err := fn.collector.Take()
	if err == nil {
		fn.plan.emit(fn.ctx, byPart, totals, emit)
	}
	return err
}

// TallyCounts turns a PCollection<KV<string, int64>> in the global window into a
// PCollection<KV<int, tally.Runs>>.
func TallyCounts(s beam.Scope, counts beam.PCollection, params tally.Params) beam.PCollection {
	return beam.ParDo(s, &countsFn{Config: wire.Pack(Config(params))}, counts)
}

type countsFn struct {
	Config wire.Packed[engine.Config]

	config    engine.Config
	collector *engine.Collector
	table     *engine.Table
}

func (fn *countsFn) Setup() (err error) {
	fn.config, err = fn.Config.Unpack()
	return err
}

func (fn *countsFn) StartBundle(ctx context.Context, _ func(int, tally.Runs)) {
	fn.collector = engine.NewCollector(ctx, fn.config, assumedBundles)
	fn.table = fn.collector.NewTable()
}

func (fn *countsFn) ProcessElement(_ context.Context, key string, count int64, _ func(int, tally.Runs)) error {
	fn.table.Put([]byte(key), count)
	return wire.Mark(fn.table.Err())
}

func (fn *countsFn) FinishBundle(_ context.Context, emit func(int, tally.Runs)) error {
	defer func() { fn.collector, fn.table = nil, nil }()
	if err := fn.table.Flush(); err != nil {
		return wire.Mark(err)
	}
	byPart, err := fn.collector.Take()
	if err == nil {
		engine.Emit(byPart, tally.Runs{Config: fn.config}, emit)
	}
	return wire.Mark(err)
}
