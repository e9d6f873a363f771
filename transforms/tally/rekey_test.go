package tally_test

import (
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() { tally.Register(unforked{}) }

type unforked struct{ Bound string }

func (u unforked) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: from, SerialBelow: u.Bound}
}

func (u unforked) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return u, nil }

func (unforked) Rekey(*tally.Rows, *tally.Emitter) error { return nil }

func TestSerialBelowNeedsAForker(t *testing.T) {
	beamtest.Fails(t, fault.ErrParams, "needs a tally.Forker", func(s beam.Scope) {
		tally.Rekey(s, words.CountRuns(s, beam.Create(s, "a b"), words.Params{}), unforked{"b"})
	})
}
