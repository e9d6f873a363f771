package dates

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/beamtally/beamtally/transforms/tally"
)

// groupRanking is the pass that orders rows by their group, and then by their count, highest first.
type groupRanking struct{}

func (groupRanking) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: from.AsRanked(), Into: tally.FirstPart}
}

func (g groupRanking) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return g, nil }

func (groupRanking) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	var order []byte
	for rows.Next() {
		_, group := tally.CutColumn(rows.Key())
		order = binary.BigEndian.AppendUint64(tally.AppendColumn(order[:0], group), uint64(math.MaxInt64-rows.Count()))
		emit.Rank(0, order, rows.Key(), rows.Count())
	}
	return nil
}

// groupLeaders is the pass that keeps the first N of those rows for each group.
type groupLeaders struct{ N int }

func (g groupLeaders) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: from.With("top", strconv.Itoa(g.N)), Into: tally.SamePart, Serial: true}
}

func (g groupLeaders) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) {
	return &groupLimiter{limit: g.N}, nil
}

type groupLimiter struct {
	limit, taken int
	group        string
	rank         uint64
}

func (l *groupLimiter) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for ; rows.Next(); l.rank++ {
		if _, group := tally.CutColumn(rows.Text()); string(group) != l.group {
			l.group, l.taken = string(group), 0
		}
		if l.taken < l.limit {
			l.taken++
			emit.Rank(l.rank, nil, rows.Text(), rows.Count())
		}
	}
	return nil
}
