package tally

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/windows"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

func init() {
	wire.RegisterElement(encodeRuns, decodeRuns)
	wire.RegisterFn[sumFn]()
	register.Function2x0(noRuns)
	register.Emitter2[int, Runs]()
}

// Runs is an element that holds, or points to, sorted runs of one part's keys. Pass it on
// as it is.
type Runs struct{ content content }

type content struct {
	Sorted engine.Runs
	Schema Schema
	Totals Totals
	Permit storage.Path
	// Ranking tells one [Rekey] that ranks from any other.
	Ranking string
	// Summed is set once all runs of the part are here.
	Summed bool
	// Part is set only within [DealOut].
	Part int
	// Aside is the table of what [Aside] has set aside, and AsideIsWhole whether its whole records are compared.
	Aside        record.Table
	AsideIsWhole bool
	// Index takes the place of Sorted after [Marks], and Selection after [Select].
	Index     *engine.Index
	Selection *selection
}

func encodeRuns(runs Runs) ([]byte, error) { return wire.Pack(runs.content), nil }

func decodeRuns(data []byte) (Runs, error) {
	content, err := wire.Packed[content](data).Unpack()
	return Runs{content}, err
}

// Schema returns what the keys mean.
func (r Runs) Schema() Schema { return r.content.Schema }

// Table returns what the input's records were like. Only part 0 has it.
func (r Runs) Table() record.Table { return r.content.Totals.Table }

// Parts returns how many parts share the keys. It is 0 for the zero Runs.
func (r Runs) Parts() int { return r.content.Sorted.Config.Parts }

// Size returns about how large the rows are when they are written out.
func (r Runs) Size() int64 { return r.content.Sorted.Size() + r.content.Selection.size() }

// Emptied returns runs of the same kind, without keys. Of the totals, only the table is kept.
func (r Runs) Emptied() Runs {
	r.content.Sorted.List, r.content.Selection, r.content.Totals = nil, nil, Totals{Table: r.Table()}
	return r
}

// emptyRuns returns the runs of a job that has found no keys.
func emptyRuns(schema Schema, params Params) Runs {
	return Runs{content{Sorted: engine.Runs{Config: params.config(schema)}, Schema: schema, Permit: params.Permit}}
}

// emitAll emits runs like r. Part 0 is always emitted, and has the totals.
func (r Runs) emitAll(byPart [][]engine.Run, totals Totals, emit func(int, Runs)) {
	r.content.Totals = totals
	for part, list := range byPart {
		r.content.Sorted.List = list
		if part == 0 || len(list) > 0 {
			emit(part, r)
		}
		r.content.Totals = Totals{}
	}
}

// IsRuns reports whether col is a PCollection<KV<int, Runs>>.
func IsRuns(col beam.PCollection) bool {
	return col.IsValid() && typex.IsKV(col.Type()) &&
		col.Type().Components()[0].Type() == reflect.TypeFor[int]() && col.Type().Components()[1].Type() == reflect.TypeFor[Runs]()
}

// Refuse makes the pipeline fail with err when it runs. It returns runs for a transform to
// return in place of those that it cannot make.
func Refuse(s beam.Scope, err error) beam.PCollection {
	return beam.ParDo(s, noRuns, wire.Refuse(s, err))
}

func noRuns([]byte, func(int, Runs)) {}

// needRuns returns col if it holds runs, and otherwise a refusal.
func needRuns(s beam.Scope, transform string, col beam.PCollection) beam.PCollection {
	switch {
	case !IsRuns(col):
		return Refuse(s, fault.Params("%s takes a PCollection<KV<int, tally.Runs>>, not %v\nMake runs of plain counts with tally.FromCounts", transform, col))
	case !windows.IsWhole(col):
		return Refuse(s, errNotWhole)
	}
	return col
}

var errNotWhole = fault.Params("runs, and with them Top, Fill and any second pass, need all keys of a window at once, " +
	"which sessions, triggers and allowed lateness do not give\nUse Count or Distinct without those options")

// Flatten is beam.Flatten for a job's runs, and those of what it adds to or leaves out. Several need the global window.
func Flatten(s beam.Scope, runs ...beam.PCollection) beam.PCollection {
	if len(runs) > 1 && slices.ContainsFunc(runs, func(col beam.PCollection) bool { return !windows.IsBatch(col) }) {
		return Refuse(s, fault.Params("earlier counts and exceptions need the global window with its default trigger, for them and for the input"))
	}
	return beam.Flatten(s, runs...)
}

// Sum is the CombinePerKey that brings together the runs of each part. It takes and returns
// a PCollection<KV<int, Runs>>. The runs may be from several jobs, if those have as many
// parts and keys of the same kind.
//
// It merges small runs at once, adding the counts of equal keys. Large ones are
// merged as they are read, so that a part never has to fit in memory.
func Sum(s beam.Scope, runs beam.PCollection) beam.PCollection {
	s = s.Scope("tally.Sum")
	return beam.CombinePerKey(s, &sumFn{}, needRuns(s, "tally.Sum", runs))
}

type sumFn struct{}

// CreateAccumulator is needed because Beam would otherwise add to the first input, which
// other transforms may be reading too.
func (*sumFn) CreateAccumulator() Runs { return Runs{} }

func (fn *sumFn) AddInput(sum, runs Runs) (Runs, error) { return fn.MergeAccumulators(sum, runs) }

func (*sumFn) MergeAccumulators(sum, runs Runs) (Runs, error) {
	// Merging many at a time copies each record fewer times.
	const batch = 64
	before := len(sum.content.Sorted.List)
	err := sum.content.add(runs.content)
	if err == nil && len(sum.content.Sorted.List)/batch != before/batch {
		sum.content.Sorted, err = sum.content.Sorted.MergeSmall(context.Background())
	}
	return sum, fault.Mark(err)
}

func (*sumFn) ExtractOutput(sum Runs) (_ Runs, err error) {
	if err := sum.content.checkTable(); err != nil {
		return sum, fault.Mark(err)
	}
	const most = 9e18 // which leaves room for the small counts
	if sum.content.Totals.Magnitude > most {
		return sum, fault.Mark(fault.Limit("the counts add up to more than the limit of %g, so they could overflow; count in a larger unit", most))
	}
	sum.content.Summed = true
	sum.content.Sorted, err = sum.content.Sorted.MergeSmall(context.Background())
	return sum, fault.Mark(err)
}

func (c *content) add(other content) error {
	switch {
	case other.Sorted.Config.Parts == 0:
		return nil
	case c.Sorted.Config.Parts == 0:
		c.Sorted.Config, c.Schema, c.Permit, c.Ranking = other.Sorted.Config, other.Schema, other.Permit, other.Ranking
	default:
		if err := c.join(other); err != nil {
			return err
		}
	}
	c.Sorted.List = append(c.Sorted.List, other.Sorted.List...)
	c.Totals.Add(other.Totals)
	c.Aside.Add(other.Aside)
	c.AsideIsWhole = c.AsideIsWhole || other.AsideIsWhole
	c.Selection = cmp.Or(c.Selection, other.Selection)
	return nil
}

// join refuses runs in which one key could stand in two places, or mean two things.
func (c *content) join(other content) error {
	a, b := c.Schema, other.Schema
	switch {
	case c.Sorted.Config.Parts != other.Sorted.Config.Parts:
		parts := []int{c.Sorted.Config.Parts, other.Sorted.Config.Parts}
		return fault.Params("runs in %d parts and in %d cannot be summed; give both jobs the same tally.Params.Parts", slices.Min(parts), slices.Max(parts))
	case c.Ranking != other.Ranking, c.Selection != nil && other.Selection != nil:
		return fault.Params("runs that Top or first-seen order has ranked cannot be summed with others; sum first, and rank then")
	case a.width() != b.width(), a.Group != b.Group, a.Keeps != b.Keeps, a.MinCount != b.MinCount:
		return fault.Params("runs whose schemas differ in Columns, Group, Keeps or MinCount cannot be summed")
	}
	switch {
	case a.Name == "": // plain counts take the meaning of the job that they are added to
		c.Schema = b
	case b.Name != "" && (a.Name != b.Name || !maps.Equal(a.Options, b.Options)):
		c.Schema.Name, c.Schema.Options = "sum", nil
	}
	if c.Sorted.Config.Scratch == "" {
		c.Sorted.Config, c.Permit = other.Sorted.Config, other.Permit
	}
	return nil
}

// checkTable refuses what only all files together can show.
func (c *content) checkTable() error {
	table, reads := c.Totals.Table, c.Schema.Reads
	byNumber := slices.ContainsFunc(reads.Fields, func(field string) bool { return record.Number(field) > 0 })
	switch {
	case table.Unlike != "" && c.Schema.Records && table.Shape != nil && table.Shape.Dialect().Format == "parquet":
		return fault.Input("%s and %s differ in their format, or in the names or types of their columns, so their records cannot be written together", table.File, table.Unlike)
	case table.Unlike != "" && c.Schema.Records:
		return fault.Input("%s and %s differ in their format, separator, header or columns, so their records cannot be written together\n"+
			"If only a header is in doubt, add textfile.Params.Header. To take them as plain text, add textfile.Params.Format=lines", table.File, table.Unlike)
	case table.OtherPick != "":
		return fault.Input("the field is %q in some files and %q in others; name the one that is meant", table.Picked, table.OtherPick)
	}
	return cmp.Or(c.checkAside(byNumber), table.CheckFound())
}
