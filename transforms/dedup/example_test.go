package dedup_test

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // it needs no servers

	"github.com/beamtally/beamtally/transforms/dedup"
)

func init() { register.Function1x0(printLine) }

func printLine(line string) { fmt.Println(line) }

func ExampleDistinct() {
	p, s := beam.NewPipelineWithRoot()
	lines := beam.Create(s, "1,ana@example.com", "2,bo@example.com", "3,ANA@example.com")
	beam.ParDo0(s, printLine, dedup.Distinct(s, lines, dedup.Params{Field: 2, Delimiter: ",", IgnoreCase: true}))

	if _, err := beam.Run(context.Background(), "direct", p); err != nil {
		fmt.Println(err)
	}
	// Unordered output:
	// 1,ana@example.com
	// 2,bo@example.com
}
