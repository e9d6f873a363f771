package tally

import (
	"math"
	"slices"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
)

func init() {
	Register(candidates{})
	Register(leaders{})
}

// Top keeps the n keys of runs that have the highest counts, and returns them as the summed
// runs of part 0: highest count first, ties by key. If n is 0, it only sums the runs.
func Top(s beam.Scope, runs beam.PCollection, n int) beam.PCollection {
	s = s.Scope("tally.Top")
	switch summed := Sum(s, runs); {
	case n < 0:
		return Refuse(s, fault.Params("tally.Top cannot keep %d keys", n))
	case n == 0:
		return summed
	default:
		return Rekey(s, Sum(s, Rekey(s, summed, candidates{n})), leaders{n})
	}
}

// candidates is the pass that ranks those keys of a part that may be among the top.
type candidates struct{ N int }

func (c candidates) Plan(from Schema) Plan {
	return Plan{Schema: from.With("top", strconv.Itoa(c.N)).AsRanked(), Into: FirstPart}
}

func (c candidates) NewRekeyer(from Schema, _ Totals) (Rekeyer, error) {
	return &ranker{threshold{n: c.N, least: math.MinInt64}, from.Keeps >= FirstValue || from.Ranked}, nil
}

type ranker struct {
	threshold
	// byKey is set if the texts alone would not give the order of the keys.
	byKey bool
}

func (r *ranker) Rekey(rows *Rows, emit *Emitter) error {
	for rows.Next() {
		if !r.admits(rows.Count()) {
			continue
		}
		var tie []byte
		if r.byKey {
			tie = rows.Key()
		}
		emit.Rank(uint64(math.MaxInt64-rows.Count()), tie, rows.Text(), rows.Count())
	}
	return nil
}

// leaders is the pass that keeps the first N ranked rows.
type leaders struct{ N int }

func (leaders) Plan(from Schema) Plan { return Plan{Schema: from, Into: SamePart, Serial: true} }

func (l leaders) NewRekeyer(Schema, Totals) (Rekeyer, error) {
	return &limiter{limit: uint64(l.N)}, nil
}

type limiter struct{ taken, limit uint64 }

func (l *limiter) Rekey(rows *Rows, emit *Emitter) error {
	for ; l.taken < l.limit && rows.Next(); l.taken++ {
		emit.Rank(l.taken, nil, rows.Text(), rows.Count())
	}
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
	t.best = append(t.best, count)
	if len(t.best) == 2*t.n {
		slices.Sort(t.best)
		t.best = slices.Delete(t.best, 0, t.n)
		t.least = t.best[0]
	}
	return true
}
