package tally_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func TestMain(m *testing.M) { os.Exit(beamtest.Main(m)) }

func init() { register.Function2x0(printCount) }

func printCount(key string, count int64) { fmt.Println(key, count) }

// The direct runner hands the very same element to each of its readers.
func TestRunsCanBeSummedTwice(t *testing.T) {
	beamtest.Run(t, "", func(s beam.Scope) {
		runs := words.Tally(s, beamtest.Splits(t, s, []string{"a b", "a", "c a", "b"}), words.Params{})
		beamtest.EqualCounts(s, tally.Counts(s, tally.Sum(s, runs)), "a=3 b=2 c=1")
		beamtest.EqualCounts(s, tally.Counts(s, tally.Sum(s, beam.Flatten(s, runs, tally.Sum(s, runs)))), "a=6 b=4 c=2")
	})
}

// Runs from several sources can be summed together, and ranked.
func Example() {
	p, s := beam.NewPipelineWithRoot()
	titles := words.Tally(s, beam.Create(s, "big data"), words.Params{})
	bodies := words.Tally(s, beam.Create(s, "Big BIG cloud", "Data"), words.Params{IgnoreCase: true})
	summed := tally.Sum(s, beam.Flatten(s, titles, bodies))
	beam.ParDo0(s, printCount, tally.Counts(s, tally.Top(s, summed, 2)))

	if _, err := beam.Run(context.Background(), "direct", p); err != nil {
		fmt.Println(err)
	}
	// Output:
	// big 3
	// data 2
}
