package tally

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
)

func init() {
	register.DoFn4x1[context.Context, int, Runs, func(int, Runs), error](&rankFn{})
	register.DoFn4x1[context.Context, int, Runs, func(int, Runs), error](&limitFn{})
}

// Top keeps the n keys of summed runs that have the highest counts, and returns
// them as the summed runs of part 0: highest count first, ties by key. If n is 0,
// it returns summed as it is.
func Top(s beam.Scope, summed beam.PCollection, n int) beam.PCollection {
	if n == 0 {
		return summed
	}
	s = s.Scope("tally.Top")
	return beam.ParDo(s, &limitFn{N: n}, Sum(s, beam.ParDo(s, &rankFn{N: n}, summed)))
}

// rankFn files those of a part's keys that may be among the top under their counts.
type rankFn struct{ N int }

func (fn *rankFn) ProcessElement(ctx context.Context, _ int, runs Runs, emit func(int, Runs)) error {
	if fn.N < 0 {
		return wire.Mark(fmt.Errorf("--top must be positive, not %d", fn.N))
	}
	return rank(ctx, runs, false, emit, func(into *engine.Table) func(*engine.Records) error {
		bar := threshold{n: fn.N, least: math.MinInt64}
		var key []byte
		return func(records *engine.Records) error {
			for records.Next() {
				if bar.admits(records.Count) {
					key = engine.AppendRanked(key[:0], uint64(math.MaxInt64-records.Count), records.Text())
					into.PutNew(key, records.Count)
				}
			}
			return nil
		}
	})
}

// limitFn keeps the first N ranked keys.
type limitFn struct{ N int }

func (fn *limitFn) ProcessElement(ctx context.Context, _ int, runs Runs, emit func(int, Runs)) error {
	return rank(ctx, runs, true, emit, func(into *engine.Table) func(*engine.Records) error {
		left := fn.N
		return func(records *engine.Records) error {
			for ; left > 0 && records.Next(); left-- {
				into.PutNew(records.Key, records.Count)
			}
			return nil
		}
	})
}

func rank(ctx context.Context, runs Runs, serial bool, emit func(int, Runs), newVisitor func(*engine.Table) func(*engine.Records) error) error {
	byPart, totals, err := runs.Recount(ctx, engine.Recount{Parts: 1, Serial: serial, NewVisitor: newVisitor})
	if err != nil {
		return wire.Mark(err)
	}
	emit(0, Runs{List: byPart[0], Config: runs.Config, View: engine.View{Layout: engine.Ranked}, Totals: totals})
	return nil
}

// threshold turns away counts that n earlier ones match or beat. Keys come in
// order, so the earlier key wins a tie.
type threshold struct {
	n     int
	least int64
	best  []int64
}

// maxFiltered bounds a threshold's memory. For a larger n all keys are ranked.
const maxFiltered = 1 << 16

func (t *threshold) admits(count int64) bool {
	if count <= t.least || t.n > maxFiltered {
		return t.n > maxFiltered
	}
	if t.best = append(t.best, count); len(t.best) == 2*t.n {
		slices.Sort(t.best)
		t.best = slices.Delete(t.best, 0, t.n)
		t.least = t.best[0]
	}
	return true
}
