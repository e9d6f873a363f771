package tally_test

import (
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() {
	tally.Register(unforked{})
	tally.Register(initials{})
}

type unforked struct{ Bound string }

func (u unforked) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: from, Into: tally.SamePart, SerialBelow: u.Bound}
}

func (u unforked) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return u, nil }

func (unforked) Rekey(*tally.Rows, *tally.Emitter) error { return nil }

func TestSerialBelowNeedsAForker(t *testing.T) {
	beamtest.Fails(t, fault.ErrParams, "needs a tally.Forker", func(s beam.Scope) {
		tally.Rekey(s, words.CountRuns(s, beam.Create(s, "a b"), words.Params{}), unforked{"b"})
	})
}

// initials counts the keys by their first byte.
type initials struct{}

func (initials) Plan(from tally.Schema) tally.Plan { return tally.Plan{Schema: from} }

func (i initials) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return i, nil }

func (initials) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() {
		emit.Add(rows.Key()[:1], 1)
	}
	return nil
}

func TestNewKeysComeTogetherByDefault(t *testing.T) {
	beamtest.Run(t, "", func(s beam.Scope) {
		inThree := words.Params{Tally: tally.Params{Parts: 3}}
		rekeyed := tally.Rekey(s, words.CountRuns(s, beam.Create(s, "a1 a2 a3 a3 b1"), inThree), initials{})
		more := words.Tally(s, beam.Create(s, "b"), inThree)
		beamtest.EqualCounts(s, tally.Counts(s, tally.Sum(s, beam.Flatten(s, rekeyed, more))), "a=3 b=2")
	})
}
