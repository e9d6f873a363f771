package tally_test

import (
	"os"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func TestMain(m *testing.M) { os.Exit(beamtest.Main(m)) }

// The direct runner hands the very same element to each of its readers.
func TestRunsCanBeSummedTwice(t *testing.T) {
	beamtest.Run(t, "", func(s beam.Scope) {
		runs := words.Tally(s, beamtest.Splits(t, s, []string{"a b", "a", "c a", "b"}), words.Params{})
		beamtest.EqualCounts(s, tally.Counts(s, tally.Sum(s, runs)), "a=3 b=2 c=1")
		beamtest.EqualCounts(s, tally.Counts(s, tally.Sum(s, beam.Flatten(s, runs, tally.Sum(s, runs)))), "a=6 b=4 c=2")
	})
}
