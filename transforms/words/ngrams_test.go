package words_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() { register.Function2x1(asRow) }

func asRow(key string, count int64) string { return fmt.Sprint(key, "=", count) }

// The lines are longer than what is scanned at a time, so that n-grams span those pieces.
func TestNGramsEqualAPlainCount(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	lines := make([]string, 30)
	for i := range lines {
		for range random.IntN(1 << (i % 13)) {
			lines[i] += []string{"a", "Bb", "bb", "a", "Bb", "stop"}[random.IntN(6)] + []string{" ", " \t "}[random.IntN(2)]
		}
	}
	for _, params := range []words.Params{{NGrams: 2}, {NGrams: 3}, {NGrams: 8, IgnoreCase: true, StopWords: []string{"stop"}}} {
		counts := map[string]int64{}
		for _, line := range lines {
			if params.IgnoreCase {
				line = strings.ToLower(line)
			}
			for rest := strings.Fields(line); len(rest) >= params.NGrams; rest = rest[1:] {
				if params.StopWords == nil || !slices.Contains(rest[:params.NGrams], "stop") {
					counts[strings.Join(rest[:params.NGrams], " ")]++
				}
			}
		}
		var want []string
		for key, count := range counts {
			want = append(want, asRow(key, count))
		}
		beamtest.Run(t, "", func(s beam.Scope) {
			beamtest.Inputs(t, s, lines, func(input beam.PCollection) {
				passert.EqualsList(s, beam.ParDo(s, asRow, words.Count(s, input, params)), want)
			})
		})
	}
}
