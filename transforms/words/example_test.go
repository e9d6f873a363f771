package words_test

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/beamtally/beamtally/transforms/words"
)

func init() {
	register.Function2x0(printCount)
	register.Function2x0(printStockCount)
}

func printCount(word string, count int64)    { fmt.Println(word, count) }
func printStockCount(word string, count int) { fmt.Println(word, count) }

func ExampleCount() {
	p, s := beam.NewPipelineWithRoot()
	lines := beam.Create(s, "Don't stop.", "Stop!")
	beam.ParDo0(s, printCount, words.Count(s, lines, words.Params{Tokenizer: words.Unicode, IgnoreCase: true}))

	if _, err := beam.Run(context.Background(), "direct", p); err != nil {
		fmt.Println(err)
	}
	// Unordered output:
	// don't 1
	// stop 2
}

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
