package tally

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record"
)

func init() {
	wire.RegisterFn[selectFn]()
	Register(packing{})
}

// A Choice says which records [Select] takes.
type Choice bool

// The choices.
const (
	// Listed takes those that the runs list, each with its count.
	Listed   Choice = true
	Unlisted Choice = false
)

// Select returns summed runs that stand for some records of splits, in the input's order. They are
// copied from there when the runs are written or turned into elements. Each part has a stretch of the
// input, so the parts together are in order too.
//
// splits is what [Rereadable] has returned. Each row of summed lists a record: the one that it keeps, or
// else the one whose position its key starts with.
func Select(s beam.Scope, splits, summed beam.PCollection, choice Choice) beam.PCollection {
	s = s.Scope("tally.Select")
	if err := needSplits(splits); err != nil {
		return Refuse(s, err)
	}
	marked := Marks(s, Rekey(s, summed, packing{}))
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
	readers := sync.Pool{New: func() any { return &listReader{} }}
	progress, selected := meter.Of(ctx), c.Selection
	var pieces []record.Split
	starts := &listReader{marks: c.newMarkReader(ctx, selected.Index)}
	for _, split := range selected.Splits {
		pieces = append(pieces, split.CutAtRecords(engine.PieceSize, starts.someFrom)...)
	}
	if err := starts.marks.err(); err != nil {
		return Totals{}, err
	}
	err := c.Sorted.Config.InOrder(ctx, len(pieces), func(ctx context.Context, i int, out *engine.Output) error {
		split := pieces[i]
		defer progress.Merged.Add(split.Size())
		if selected.Choice == Listed && written.Load() == selected.Index.Counted {
			return nil // where keys are few, the first of each comes early
		}
		list := readers.Get().(*listReader)
		defer readers.Put(list)
		list.marks, list.window = c.newMarkReader(ctx, selected.Index), noWindow
		query := record.Query{Names: c.Schema.Reads.Fields, Delimiter: c.Schema.Reads.Delimiter, Verbatim: true, Unchanged: how.Unchanged}
		query.Wanted = func(position uint64) bool { return Choice(list.has(position)) == selected.Choice }
		return record.NewReader(split, query).Each(ctx, func(batch *record.Batch) error {
			seen, copied := selected.copy(batch, list, &how, out)
			read.Add(seen)
			written.Add(copied)
			return cmp.Or(list.marks.err(), ctx.Err())
		})
	}, how.Write)
	totals, listed := c.Totals, written.Load()
	totals.Written = written.Load()
	if selected.Choice == Unlisted {
		totals.Records, totals.Distinct, listed = read.Load(), totals.Written, read.Load()-totals.Written
	}
	if err == nil && c.Sorted.Config.Parts == 1 && listed != selected.Index.Counted {
		err = fault.Input("an input has changed since the job first read it")
	}
	return totals, err
}

// copy stops early only when the job does.
func (s *selection) copy(batch *record.Batch, list *listReader, how *Rendering, out *engine.Output) (seen, copied int64) {
	if packed := batch.Packed; packed != nil {
		out.Bytes = append(out.Bytes, packed.Rows...)
		out.Proceed()
		return packed.Read, packed.Wanted
	}
	chosen := list.choose(batch, s.Choice)
	for _, one := range chosen {
		out.Bytes = how.Append(out.Bytes, one.text.In(batch.Text), one.count)
		if !out.Proceed() {
			break
		}
	}
	return int64(len(batch.Records)), int64(len(chosen))
}
