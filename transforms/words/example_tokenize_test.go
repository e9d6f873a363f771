package words_test

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // it needs no servers
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/beamtally/beamtally/transforms/words"
)

func init() { register.Function2x0(printStockCount) }

func printStockCount(word string, count int) { fmt.Println(word, count) }

// The textbook pipeline gives what Count does, with an element for each word.
func ExampleTokenize() {
	p, s := beam.NewPipelineWithRoot()
	lines := beam.Create(s, "Spark Hadoop", "Big Data", "Spark Hadoop", "Big Cloud")
	beam.ParDo0(s, printStockCount, stats.Count(s, words.Tokenize(s, lines, words.Params{})))

	if _, err := beam.Run(context.Background(), "direct", p); err != nil {
		fmt.Println(err)
	}
	// Unordered output:
	// Big 2
	// Cloud 1
	// Data 1
	// Hadoop 2
	// Spark 2
}
