package dedup_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/filter"

	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/tally"
)

func TestMain(m *testing.M) { os.Exit(beamtest.Main(m)) }

func TestDistinctEqualsFilterDistinct(t *testing.T) {
	lines := []string{"", " ", "", "two\nlines", "two", "two\nlines", "cr\r", "caf\xe9", "caf\xe8"}
	for i := range 20_000 {
		lines = append(lines, fmt.Sprint(strings.Repeat("x", i%30), i%1000))
	}
	beamtest.Run(t, "", func(s beam.Scope) {
		input := beam.CreateList(s, lines)
		passert.Equals(s, dedup.Distinct(s, input, dedup.Params{}), filter.Distinct(s, input))
	})
}

func TestWhatMakesLinesTheSame(t *testing.T) {
	for name, c := range map[string]struct {
		params                     dedup.Params
		lines, ofSplits, ofStrings string
	}{
		"field":     {dedup.Params{Field: 2}, "z 1|a 1|b  2|lone|lone", "z 1|b  2|lone|lone", "a 1|b  2|lone|lone"},
		"csv":       {dedup.Params{Field: 2, Delimiter: ","}, `b,"x"|a,x|"a,x",y`, `b,"x"|"a,x",y`, `a,x|"a,x",y`},
		"not UTF-8": {dedup.Params{Field: 2}, "a \xff0x|b \xff0x|c x|d x|lone", "a \xff0x|c x|lone", "a \xff0x|c x|lone"},
		"case":      {dedup.Params{IgnoreCase: true}, "straße|STRASSE|b", "straße|b", "STRASSE|b"},
		"repeated":  {dedup.Params{Repeated: true}, "a|b|a", "a", "a"},
		"all three": {dedup.Params{Field: 1, IgnoreCase: true, Repeated: true}, "a 1|b|A 2||", "a 1", "A 2"},
	} {
		t.Run(name, func(t *testing.T) {
			beamtest.Run(t, "", func(s beam.Scope) {
				lines := strings.Split(c.lines, "|")
				passert.EqualsList(s, dedup.Distinct(s, beamtest.Splits(t, s, lines), c.params), strings.Split(c.ofSplits, "|"))
				passert.EqualsList(s, dedup.Distinct(s, beam.CreateList(s, lines), c.params), strings.Split(c.ofStrings, "|"))
			})
		})
	}
}

func TestStringsHaveNoFirstSeenOrder(t *testing.T) {
	beamtest.Run(t, "no order", func(s beam.Scope) { dedup.DistinctRuns(s, beam.Create(s, "a"), dedup.Params{Order: dedup.FirstSeen}) })
}

type order struct {
	Customer string
	Total    float64
}

func init() { register.Function1x1(customerOf) }

func customerOf(o order) string { return o.Customer }

func TestDistinctByKeepsStructs(t *testing.T) {
	beamtest.Run(t, "", func(s beam.Scope) {
		orders := beam.Create(s, order{"a b", 1}, order{"", 2}, order{"a b", 1}, order{"a", 3})
		passert.Equals(s, dedup.DistinctBy(s, orders, customerOf, tally.Params{}), order{"a b", 1}, order{"", 2}, order{"a", 3})
	})
}
