package tally_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() {
	tally.Register(pairs{})
	tally.Register(broken{})
	register.Function2x1(describeColumns)
}

// pairs has the first two fields of a line as its key, or keeps for each first field the
// line with the least second one.
type pairs struct{ Keeps tally.Keeping }

func (p pairs) Schema() tally.Schema {
	schema := tally.Schema{Reads: record.Query{Fields: []string{"1", "2"}, Delimiter: ","}, Keeps: p.Keeps}
	if p.Keeps == tally.Nothing {
		schema.Columns, schema.Group = []string{"first", "second"}, 1
	}
	return schema
}

func (p pairs) NewMapper() (tally.Mapper, error) {
	var buffer []byte
	return tally.EachRecord(func(r record.Record, emit *tally.Emitter) error {
		first, _ := r.Field(0)
		second, _ := r.Field(1)
		if p.Keeps == tally.Nothing {
			emit.Add(append(tally.AppendColumn(nil, first), second...), 1)
			return nil
		}
		buffer = append(buffer[:0], r.Text()...) // which the emitter must not rely on
		emit.Keep(r, first, second, buffer)
		return nil
	}), nil
}

func describeColumns(key string, count int64) string {
	first, second := tally.CutColumn([]byte(key))
	return fmt.Sprintf("%s|%s=%d", first, second, count)
}

func TestOwnJob(t *testing.T) {
	lines := []string{"a,bc,1", "ab,c,2", `"a",b,3`, "a,bc,4", "a,b,5"}
	beamtest.Run(t, "", func(s beam.Scope) {
		beamtest.Inputs(t, s, lines, func(input beam.PCollection) {
			passert.Equals(s, beam.ParDo(s, describeColumns, tally.Count(s, input, pairs{}, tally.Params{})), "a|bc=2", "ab|c=1", "a|b=2")
			beamtest.EqualCounts(s, tally.Count(s, input, pairs{tally.BestValue}, tally.Params{}), `"a",b,3=4 ab,c,2=1`)
		})
		beamtest.EqualCounts(s, tally.Count(s, beamtest.Splits(t, s, lines), pairs{tally.FirstValue}, tally.Params{}), "a,bc,1=4 ab,c,2=1")
	})
}

var errOwn = errors.New("one's own error")

type broken struct{ How string }

func (broken) Schema() tally.Schema { return tally.Schema{} }

func (b broken) NewMapper() (tally.Mapper, error) {
	return tally.EachRecord(func(r record.Record, emit *tally.Emitter) error {
		switch b.How {
		case "panic":
			panic("out of luck")
		case "keep":
			emit.Keep(r, nil, nil, nil)
			return nil
		}
		return errOwn
	}), nil
}

type unregistered struct{ Pairs pairs }

func (u unregistered) Schema() tally.Schema             { return u.Pairs.Schema() }
func (u unregistered) NewMapper() (tally.Mapper, error) { return u.Pairs.NewMapper() }

func TestWhatCannotBeRightIsRefused(t *testing.T) {
	tallied := func(s beam.Scope, params words.Params) beam.PCollection {
		return words.Tally(s, beam.Create(s, "a b"), params)
	}
	both := func(s beam.Scope, a, b beam.PCollection) { tally.Counts(s, tally.Sum(s, beam.Flatten(s, a, b))) }
	sessions := func(s beam.Scope) beam.PCollection {
		return beam.WindowInto(s, window.NewSessions(time.Second), beam.Create(s, "a"))
	}
	for want, build := range map[string]func(beam.Scope){
		"in 3 parts and in 16": func(s beam.Scope) {
			both(s, tallied(s, words.Params{}), tallied(s, words.Params{Tally: tally.Params{Parts: 3}}))
		},
		"schemas differ": func(s beam.Scope) { both(s, tallied(s, words.Params{}), tallied(s, words.Params{MinCount: 2})) },
		"sum first": func(s beam.Scope) {
			both(s, tally.Top(s, tallied(s, words.Params{}), 1), tally.Top(s, tallied(s, words.Params{}), 1))
		},
		"have not been summed": func(s beam.Scope) { tally.Counts(s, tallied(s, words.Params{})) },
		"tally.FromCounts":     func(s beam.Scope) { tally.Sum(s, stats.Count(s, beam.Create(s, "a"))) },
		"PCollection<string>":  func(s beam.Scope) { words.Count(s, beam.Create(s, 1), words.Params{}) },
		"sessions":             func(s beam.Scope) { words.Count(s, sessions(s), words.Params{Top: 1}) },
		"words.Params.Top":     func(s beam.Scope) { words.Tokenize(s, beam.Create(s, "a"), words.Params{Top: 1}) },
		"dedup.Params.Order": func(s beam.Scope) {
			dedup.Distinct(s, beamtest.Splits(t, s, []string{"a"}), dedup.Params{Order: dedup.FirstSeen})
		},
		"tally.Register":     func(s beam.Scope) { tally.Count(s, beam.Create(s, "a"), unregistered{}, tally.Params{}) },
		"tally.Emitter.Keep": func(s beam.Scope) { tally.Count(s, beam.Create(s, "a"), broken{"keep"}, tally.Params{}) },
	} {
		beamtest.Fails(t, fault.ErrParams, want, build)
	}
}

func TestOwnErrorsComeBack(t *testing.T) {
	beamtest.Fails(t, errOwn, "", func(s beam.Scope) { tally.Count(s, beam.Create(s, "a"), broken{}, tally.Params{}) })
	beamtest.Run(t, "out of luck", func(s beam.Scope) {
		tally.Count(s, beamtest.Splits(t, s, []string{"a"}), broken{"panic"}, tally.Params{})
	})
}

func TestTopOfKeptLines(t *testing.T) {
	beamtest.Run(t, "", func(s beam.Scope) {
		runs := dedup.DistinctRuns(s, beamtest.Splits(t, s, []string{"lone", "lone", "k 1"}), dedup.Params{Field: 2})
		passert.Equals(s, beamtest.Describe(s, tally.Counts(s, tally.Top(s, runs, 5))), "k 1=1", "lone=1", "lone=1")
	})
}

func TestInputsHavePositionsOfTheirOwn(t *testing.T) {
	beamtest.Run(t, "", func(s beam.Scope) {
		both := beam.Flatten(s, beamtest.Splits(t, s, []string{"one", "z 1"}), beamtest.Splits(t, s, []string{"two", "a 1"}))
		passert.Equals(s, dedup.Distinct(s, both, dedup.Params{Field: 2}), "one", "two", "z 1")
	})
}
