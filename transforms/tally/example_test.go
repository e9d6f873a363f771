package tally_test

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // it needs no servers

	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() { register.Function2x0(printCount) }

func printCount(key string, count int64) { fmt.Println(key, count) }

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
