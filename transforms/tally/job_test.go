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
	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() {
	tally.Register(pairs{})
	tally.Register(broken{})
	tally.Register(secretive{})
	tally.Register(texts{})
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

func (b broken) Schema() tally.Schema {
	switch b.How {
	case "column":
		return tally.Schema{Columns: []string{"count"}}
	case "records":
		return tally.Schema{Records: true, Keeps: tally.FirstValue, Reads: record.Query{FieldsOnly: true}}
	}
	return tally.Schema{}
}

func (b broken) NewMapper() (tally.Mapper, error) {
	if b.How == "records" {
		return b, nil
	}
	return tally.EachRecord(func(r record.Record, emit *tally.Emitter) error {
		switch b.How {
		case "huge":
			emit.Add(r.Text(), 3e18)
			return nil
		case "panic":
			panic("out of luck")
		case "keep":
			emit.Keep(r, nil, nil, nil)
			return nil
		}
		return errOwn
	}), nil
}

func (broken) Map(batch *record.Batch, emit *tally.Emitter) error {
	emit.KeepEach(batch, batch.Text, batch.Records)
	return nil
}

// secretive has a field that would not reach the workers.
type secretive struct {
	Job   broken
	floor int
}

func (s secretive) Schema() tally.Schema             { return s.Job.Schema() }
func (s secretive) NewMapper() (tally.Mapper, error) { return s.Job.NewMapper() }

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
		"exceptions need the global window": func(s beam.Scope) {
			dedup.Distinct(s, beam.WindowInto(s, window.NewFixedWindows(time.Hour), beam.Create(s, "a")), dedup.Params{}, beam.Create(s, "b"))
		},
		"floor of":       func(s beam.Scope) { tally.Count(s, beam.Create(s, "a"), secretive{floor: 1}, tally.Params{}) },
		"the name count": func(s beam.Scope) { tally.Count(s, beam.Create(s, "a"), broken{"column"}, tally.Params{}) },
		"FieldsOnly": func(s beam.Scope) {
			tally.Count(s, beamtest.Splits(t, s, []string{"a"}), broken{"records"}, tally.Params{})
		},
		"tally.Register":     func(s beam.Scope) { tally.Count(s, beam.Create(s, "a"), unregistered{}, tally.Params{}) },
		"tally.Emitter.Keep": func(s beam.Scope) { tally.Count(s, beam.Create(s, "a"), broken{"keep"}, tally.Params{}) },
	} {
		beamtest.Fails(t, fault.ErrParams, want, build)
	}
}

func TestCountsDoNotOverflow(t *testing.T) {
	count := func(s beam.Scope, lines ...string) beam.PCollection {
		return tally.Count(s, beamtest.Splits(t, s, lines), broken{"huge"}, tally.Params{})
	}
	beamtest.Run(t, "", func(s beam.Scope) { beamtest.EqualCounts(s, count(s, "a", "a", "a"), "a=9000000000000000000") })
	beamtest.Fails(t, fault.ErrLimit, "overflow", func(s beam.Scope) { count(s, "a", "a", "a", "a") })
}

// texts counts how each record starts.
type texts struct{}

func (texts) Schema() tally.Schema { return tally.Schema{} }

func (texts) NewMapper() (tally.Mapper, error) {
	return tally.EachRecord(func(r record.Record, emit *tally.Emitter) error {
		emit.Add(r.Text()[:len("2,,,bob,[]")], 1)
		return nil
	}), nil
}

func TestRowsOfParquetAreText(t *testing.T) {
	input, err := textfile.List(t.Context(), textfile.Params{Paths: []string{"../../io/record/parquet/testdata/duckdb.parquet"}, Where: []string{"id=2"}})
	testenv.Must(t, err)
	beamtest.Run(t, "", func(s beam.Scope) {
		beamtest.EqualCounts(s, tally.Count(s, textfile.Splits(s, input), texts{}, tally.Params{}), "2,,,bob,[]=1")
	})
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
