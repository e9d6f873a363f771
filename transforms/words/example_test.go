package words_test

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // it needs no servers

	"github.com/beamtally/beamtally/transforms/words"
)

func init() { register.Function2x0(printCount) }

func printCount(word string, count int64) { fmt.Println(word, count) }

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
