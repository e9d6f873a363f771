package tally

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record/lines"
)

func init() { wire.Register2x1((*stringsFn).ProcessElement) }

// assumedBundles shares out the allowance of inline runs where the number of
// bundles cannot be known.
const assumedBundles = 16

// stringsFn gathers the strings of a bundle into blocks. One is counted on another
// goroutine while Beam delivers the next.
type stringsFn struct {
	Plan   wire.Packed[plan]
	plan   plan
	bundle *bundle
}

// bundle is all that lasts for one bundle only.
type bundle struct {
	// ctx is kept here because, as an argument, it would cost Beam time on each element.
	ctx       context.Context
	like      Runs
	collector *engine.Collector
	filling   *lines.Strings

	// While counting runs, it alone may use the fields below it.
	counting errgroup.Group
	worker   *worker
	full     *lines.Strings
	position uint64
	lines    int64
}

func (fn *stringsFn) Setup() (err error) {
	fn.plan, err = fn.Plan.Unpack()
	return fault.Mark(err)
}

func (fn *stringsFn) StartBundle(ctx context.Context, _ func(int, Runs)) error {
	schema := fn.plan.Job.Schema()
	b := &bundle{ctx: ctx, like: emptyRuns(schema, fn.plan.Params)}
	b.collector = engine.NewCollector(ctx, b.like.content.Sorted.Config, assumedBundles)
	var errs [3]error
	b.filling, errs[0] = lines.NewStrings(schema.Reads)
	b.full, errs[1] = lines.NewStrings(schema.Reads)
	b.worker, errs[2] = newWorker(fn.plan.Job, b.collector, false)
	fn.bundle = b
	return fault.Mark(cmp.Or(errs[:]...))
}

func (fn *stringsFn) ProcessElement(line string, emit func(int, Runs)) error {
	const blockSize = 256 << 10
	if fn.bundle.filling.Append(line) < blockSize {
		return nil
	}
	return fault.Mark(fn.bundle.nextBlock(emit))
}

func (fn *stringsFn) FinishBundle(emit func(int, Runs)) error {
	defer func() { fn.bundle = nil }()
	return fault.Mark(fn.bundle.finish(emit))
}

func (b *bundle) nextBlock(emit func(int, Runs)) error {
	err := b.counting.Wait()
	if err == nil && b.collector.HasInlineRuns() {
		err = b.like.emitCollected(b.ctx, b.collector, Totals{}, emit)
	}
	if err == nil {
		b.countFilled()
	}
	return err
}

func (b *bundle) finish(emit func(int, Runs)) error {
	if err := b.nextBlock(emit); err != nil {
		return err
	}
	if err := b.counting.Wait(); err != nil || b.lines == 0 {
		return err
	}
	totals, err := b.worker.flush()
	if err != nil {
		return err
	}
	totals.Lines = b.lines
	linesRead.Inc(b.ctx, totals.Lines)
	return b.like.emitCollected(b.ctx, b.collector, totals, emit)
}

func (b *bundle) countFilled() {
	b.filling, b.full = b.full, b.filling
	b.filling.Reset()
	count := func() error {
		lines, next, err := b.full.Deliver(b.position, b.worker.mapBatch)
		b.position, b.lines = next, b.lines+int64(lines)
		return err
	}
	b.counting.Go(func() error { return protect(count) })
}

// emitCollected is emitAll for a bundle that has worked outside [Runs.Reserve].
func (r Runs) emitCollected(ctx context.Context, collector *engine.Collector, totals Totals, emit func(int, Runs)) error {
	byPart, err := collector.Take()
	if err = cmp.Or(r.checkWhereFlat(ctx), err); err == nil {
		r.emitAll(byPart, totals, emit)
	}
	return err
}
