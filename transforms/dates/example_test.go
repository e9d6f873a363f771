package dates_test

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // it needs no servers

	"github.com/beamtally/beamtally/transforms/dates"
)

func init() { register.Function2x0(printCount) }

func printCount(date string, count int64) { fmt.Println(date, count) }

func ExampleCount() {
	p, s := beam.NewPipelineWithRoot()
	lines := beam.Create(s, "2024-12-30 start", "Thu, 2 Jan 2025 10:00:00 +0000", "January 13, 2025")
	beam.ParDo0(s, printCount, dates.Count(s, lines, dates.Params{By: dates.Week, Fill: true}))

	if _, err := beam.Run(context.Background(), "direct", p); err != nil {
		fmt.Println(err)
	}
	// Unordered output:
	// 2025-W01 2
	// 2025-W02 0
	// 2025-W03 1
}
