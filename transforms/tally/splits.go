package tally

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/rtrackers/offsetrange"
	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/textfile"
)

func init() {
	wire.RegisterFn[splitsFn]()
}

// The runner's own display shows these. They count failed attempts too.
var (
	bytesRead = beam.NewCounter("beamtally", "bytes")
	linesRead = beam.NewCounter("beamtally", "lines")
)

// splitsFn counts each split on all cores. It keeps nothing from one element to
// the next, so a failed bundle leaves nothing behind. It is splittable by stretches, so a runner sees
// progress, and can give those that have not been begun to another worker.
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

// stretchesOf leaves the only split of an input uncut, since that has one worker.
func stretchesOf(split textfile.Split) (stretches []record.Range) {
	const size = 32 << 20
	if split.Siblings <= 1 {
		return split.Ranges
	}
	for _, piece := range split.Cut(size) {
		stretches = append(stretches, piece.Ranges...)
	}
	return stretches
}

// CreateInitialRestriction is never empty, because even no input has its totals.
func (*splitsFn) CreateInitialRestriction(split textfile.Split) offsetrange.Restriction {
	return offsetrange.Restriction{End: int64(max(len(stretchesOf(split)), 1))}
}

func (*splitsFn) SplitRestriction(_ textfile.Split, whole offsetrange.Restriction) []offsetrange.Restriction {
	return []offsetrange.Restriction{whole}
}

func (*splitsFn) RestrictionSize(split textfile.Split, some offsetrange.Restriction) float64 {
	return float64(restricted(split, some).Size())
}

func (*splitsFn) CreateTracker(some offsetrange.Restriction) *sdf.LockRTracker {
	return sdf.NewLockRTracker(offsetrange.NewTracker(some))
}

func restricted(split textfile.Split, some offsetrange.Restriction) textfile.Split {
	all := stretchesOf(split)
	split.Ranges = all[min(int(some.Start), len(all)):min(int(some.End), len(all))]
	// Siblings share what may pass through the runner.
	split.Siblings = max(split.Siblings, 1) * max(len(all), 1) / max(len(split.Ranges), 1)
	return split
}

func (fn *splitsFn) ProcessElement(ctx context.Context, tracker *sdf.LockRTracker, split textfile.Split, emit func(int, Runs)) error {
	some := tracker.GetRestriction().(offsetrange.Restriction)
	next := some.Start
	claim := func() bool {
		next++
		return tracker.TryClaim(next - 1)
	}
	if len(split.Ranges) == 0 {
		claim()
	}
	return fn.read(ctx, restricted(split, some), claim, emit)
}

// read asks claim, if that is set, before it begins each range.
func (fn *splitsFn) read(ctx context.Context, split textfile.Split, claim func() bool, emit func(int, Runs)) error {
	var byPart [][]engine.Run
	var totals Totals
	like := emptyRuns(fn.plan.Job.Schema(), fn.plan.Params)
	like.content.Schema = like.Schema().WithWhere(split.Where)
	config := like.content.Sorted.Config
	err := like.reserve(ctx, split.Size(), func(ctx context.Context) (err error) {
		collector := engine.NewCollector(ctx, config, max(split.Siblings, 1))
		reader := record.NewReader(split, fn.plan.Job.Schema().query())
		reader.Claim = claim
		if totals, err = fn.count(blocks.WithTurns(ctx, config.HugeRecords()), reader, collector, config.Workers()); err == nil {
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

func (fn *splitsFn) count(ctx context.Context, reader *record.Reader, collector *engine.Collector, goroutines int) (Totals, error) {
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
