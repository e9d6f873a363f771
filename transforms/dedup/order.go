package dedup

import "github.com/beamtally/beamtally/transforms/tally"

// firstSeen is the pass that ranks the lines of a part by their positions.
type firstSeen struct{}

func (firstSeen) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: from.AsRanked(), Into: tally.SamePart, AnyOrder: true}
}

func (f firstSeen) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return f, nil }

func (firstSeen) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() {
		emit.Rank(rows.Position(), nil, rows.Text(), rows.Count())
	}
	return nil
}
