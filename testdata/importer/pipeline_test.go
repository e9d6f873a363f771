package user

import (
	"fmt"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/ptest"

	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() { register.Function2x1(format) }

func format(word string, count int64) string { return fmt.Sprint(word, ": ", count) }

func TestMain(m *testing.M) { ptest.Main(m) }

func TestWordsOfDistinctLines(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	lines := dedup.Distinct(s, beam.Create(s, "Big Data", "Big Cloud", "Big Data"), dedup.Params{})
	counts := words.Count(s, lines, words.Params{IgnoreCase: true})
	passert.Equals(s, beam.ParDo(s, format, counts), "big: 2", "cloud: 1", "data: 1")
	ptest.RunAndValidate(t, p)
}
