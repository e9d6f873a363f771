package dedup_test

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // it needs no servers

	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/tally"
)

type Visit struct{ User, Page string }

func init() {
	register.Function1x1(userOf)
	register.Function1x0(printUser)
}

func userOf(v Visit) string { return v.User }
func printUser(v Visit)     { fmt.Println(v.User) }

func ExampleDistinctBy() {
	p, s := beam.NewPipelineWithRoot()
	visits := beam.Create(s, Visit{"u1", "/"}, Visit{"u2", "/"}, Visit{"u1", "/cart"})
	beam.ParDo0(s, printUser, dedup.DistinctBy(s, visits, userOf, tally.Params{}))

	if _, err := beam.Run(context.Background(), "direct", p); err != nil {
		fmt.Println(err)
	}
	// Unordered output:
	// u1
	// u2
}
