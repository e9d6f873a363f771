package tally

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/textfile"
)

func init() {
	register.DoFn3x1[context.Context, textfile.Split, func(int, Runs), error](&splitsFn{})
}

// The runner's own display shows these. They count failed attempts too.
var (
	bytesRead = beam.NewCounter("beamtally", "bytes")
	linesRead = beam.NewCounter("beamtally", "lines")
)

// splitsFn counts each split on all cores. It keeps nothing from one element to
// the next, so a failed bundle leaves nothing behind.
type splitsFn struct {
	Plan wire.Packed[plan]
	plan plan
	// marks is set by [Revisit].
	marks *content
}

func (fn *splitsFn) Setup() (err error) {
	fn.plan, err = fn.Plan.Unpack()
	return fault.Mark(err)
}

func (fn *splitsFn) ProcessElement(ctx context.Context, split textfile.Split, emit func(int, Runs)) error {
	var byPart [][]engine.Run
	var totals Totals
	like := emptyRuns(fn.plan.Job.Schema(), fn.plan.Params)
	like.content.Schema = like.Schema().WithWhere(split.Where)
	config := like.content.Sorted.Config
	err := like.reserve(ctx, split.Size(), func(ctx context.Context) (err error) {
		collector := engine.NewCollector(ctx, config, max(split.Siblings, 1))
		if totals, err = fn.count(ctx, split, collector, config.Workers()); err == nil {
			byPart, err = collector.Take()
		}
		return err
	})
	if err != nil {
		return fault.Mark(err)
	}
	bytesRead.Inc(ctx, totals.Bytes)
	linesRead.Inc(ctx, totals.Lines)
	like.emitAll(byPart, totals, emit)
	return nil
}

func (fn *splitsFn) count(ctx context.Context, split textfile.Split, collector *engine.Collector, goroutines int) (Totals, error) {
	reader := record.NewReader(split, fn.plan.Job.Schema().Reads)
	group, ctx := errgroup.WithContext(ctx)
	notes := make([]Totals, goroutines)
	for i := range notes {
		work := func() error {
			w, err := newWorker(fn.plan.Job, collector, true)
			if fn.marks != nil {
				w.emit.marks = fn.marks.newMarkReader(ctx, *fn.marks.Index)
			}
			if err == nil {
				err = reader.Each(ctx, w.mapBatch)
			}
			if err == nil {
				notes[i], err = w.flush()
			}
			return err
		}
		group.Go(func() error { return protect(work) })
	}
	err := group.Wait()
	stats, invalid := reader.Stats()
	totals := Totals{Bytes: stats.Bytes, Lines: stats.Records, Filtered: stats.Filtered, Table: stats.Table}
	if stats.Table.Picked != "" {
		totals.Used = []string{stats.Table.Picked}
	}
	if stats.InvalidText {
		totals.InvalidText.see(invalid.Position, []byte(invalid.Path.String()))
	}
	for _, some := range notes {
		totals.Add(some)
	}
	return totals, err
}
