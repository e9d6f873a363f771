package tally

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

func init() { register.DoFn3x0[Runs, func(*record.Split) bool, func(int, Runs)](&selectFn{}) }

// A Choice says which records [Select] takes.
type Choice bool

// The choices.
const (
	// WithMark takes each with the count of its mark.
	WithMark    Choice = true
	WithoutMark Choice = false
)

// Select returns summed runs that stand for some records of splits, in the input's order. They are
// copied from there when the runs are written or turned into elements. Each part has a stretch of the
// input, so the parts together are in order too. splits is what [Rereadable] has returned.
func Select(s beam.Scope, splits beam.PCollection, marked Marked, choice Choice) beam.PCollection {
	s = s.Scope("tally.Select")
	if err := needSplits(splits); err != nil {
		return Refuse(s, err)
	}
	return beam.ParDo(s, &selectFn{Choice: choice, ID: rand.Text()}, marked.index, beam.SideInput{Input: splits})
}

// A selection is one part's stretch of the input, with the marks of all of it.
type selection struct {
	Splits []record.Split
	Index  engine.Index
	Choice Choice
}

func (s *selection) size() (size int64) {
	for i := 0; s != nil && i < len(s.Splits); i++ {
		size += s.Splits[i].Size()
	}
	return size
}

type selectFn struct {
	Choice Choice
	ID     string
}

func (fn *selectFn) ProcessElement(marks Runs, splits func(*record.Split) bool, emit func(int, Runs)) {
	c := marks.content
	index := *c.Index
	c.Index, c.Ranking, c.Schema = nil, fn.ID, c.Schema.AsRanked()
	for part, share := range shareOut(joinSplits(splits), marks.Parts()) {
		c.Selection = &selection{share, index, fn.Choice}
		emit(part, Runs{c})
		c.Totals = Totals{Table: c.Totals.Table}
	}
}

// shareOut cuts inputs into pieces, and gives each part about as many bytes of them.
func shareOut(inputs []record.Split, parts int) [][]record.Split {
	var size, before int64
	for _, input := range inputs {
		size += input.Size()
	}
	shares := make([][]record.Split, parts)
	for _, input := range inputs {
		for _, piece := range input.Cut(engine.PieceSize) {
			part := int(float64(before) / float64(size+1) * float64(parts))
			shares[part], before = append(shares[part], piece), before+piece.Size()
		}
	}
	return shares
}

func (c content) renderSelection(ctx context.Context, how Rendering) (Totals, error) {
	var read, written atomic.Int64
	progress, selected := meter.Of(ctx), c.Selection
	err := c.Sorted.Config.InOrder(ctx, len(selected.Splits), func(ctx context.Context, i int, out *engine.Output) error {
		split, marks := selected.Splits[i], c.newMarkReader(ctx, selected.Index)
		defer progress.Merged.Add(split.Size())
		query := record.Query{Names: c.Schema.Reads.Fields, Delimiter: c.Schema.Reads.Delimiter}
		ahead := c.newMarkReader(ctx, selected.Index)
		query.Wanted = func(position uint64) bool {
			ahead.moveTo(position)
			_, isMarked := ahead.take(position)
			return Choice(isMarked) == selected.Choice
		}
		return record.NewReader(split, query).Each(ctx, func(batch *record.Batch) error {
			copied, err := selected.copy(batch, marks, &how, out)
			read.Add(int64(len(batch.Records)))
			written.Add(copied)
			if err != nil {
				return storage.Name(split.Ranges[0].File.Path, err)
			}
			return cmp.Or(marks.err(), ahead.err(), ctx.Err())
		})
	}, how.Write)
	totals := c.Totals
	totals.Written = written.Load()
	if selected.Choice == WithoutMark {
		totals.Records, totals.Distinct = read.Load(), totals.Written
	}
	return totals, err
}

var errChanged = fault.Input("it, or a file after it, has changed since the job first read it")

func (s *selection) copy(batch *record.Batch, marks *markReader, how *Rendering, out *engine.Output) (copied int64, err error) {
	marks.moveTo(batch.Record(0).Position())
	for i := range batch.Records {
		r := batch.Record(i)
		position := r.Position()
		if marks.position < position {
			return copied, errChanged
		}
		count, isMarked := marks.take(position)
		if Choice(isMarked) != s.Choice {
			continue
		}
		out.Bytes, copied = how.Append(out.Bytes, r.Text(), count), copied+1
		if !out.Proceed() {
			break
		}
	}
	return copied, nil
}
