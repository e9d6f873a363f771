package dedup

import "github.com/beamtally/beamtally/transforms/tally"

// firstSeen is the pass that ranks the lines of a part by their positions.
type firstSeen struct{}

func (firstSeen) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: from.AsRanked()}
}

func (f firstSeen) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return f, nil }

func (firstSeen) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() {
		emit.Rank(rows.Position(), nil, rows.Text(), rows.Count())
	}
	return nil
}

// firstPositions is the pass that keeps only those positions.
type firstPositions struct{}

func (firstPositions) Plan(from tally.Schema) tally.Plan {
	from.Keeps, from.MinCount, from.NewKeys = tally.Nothing, 0, true
	return tally.Plan{Schema: from, Into: tally.FirstPart}
}

func (f firstPositions) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return f, nil }

func (firstPositions) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	key := make([]byte, 0, 64)
	for rows.Next() {
		emit.Add(tally.AppendPosition(key, rows.Position()), rows.Count())
	}
	return nil
}
