// Package tally holds what the counting transforms share: sorted runs of keys with
// counts, the CombinePerKey that sums them, and the ways back to plain elements.
//
// Beam spends about a microsecond on an element, and counting a word takes a few
// nanoseconds. So a job's ParDo counts within its bundle, and emits whole sorted
// runs, keyed by the part that Hadoop's partitioner gives their keys:
//
//	runs := words.Tally(s, lines, words.Params{}) // KV<int, tally.Runs>
//	summed := tally.Sum(s, runs)                  // one element for each part
//	counts := tally.Counts(s, summed)             // KV<string, int64>
//
// Counts are exact and 64 bits wide, and do not depend on any of [Params].
package tally

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/storage"
)

func init() {
	wire.RegisterElement(encodeRuns, decodeRuns)
	register.Combiner1[Runs](&sumFn{})
	register.DoFn4x1[context.Context, int, Runs, func(string, int64), error](&countsFn{})
	register.DoFn4x1[context.Context, int, Runs, func(string), error](&keysFn{})
	register.Emitter2[int, Runs]()
	register.Emitter2[string, int64]()
	register.Emitter1[string]()
}

// Runs is an element that holds, or points to, sorted runs of one part's keys.
// Pass it on as it is: its fields are not part of the API.
type Runs = engine.Runs

// Totals are the figures of a job, which travel with its runs and so are the same
// on every runner, also after retries.
type Totals = engine.Totals

func encodeRuns(runs Runs) ([]byte, error) { return wire.Pack(runs), nil }
func decodeRuns(data []byte) (Runs, error) { return wire.Packed[Runs](data).Unpack() }

// Params says what resources a count may use. The zero value suits data whose
// distinct keys fit in memory.
type Params struct {
	// Parts is how many parts share the keys, at most 20,000. The default is 1 with
	// a Scratch folder, and otherwise 16, which keeps each group small.
	Parts int
	// Memory is the budget of each process in bytes. The default is a quarter of
	// what the machine or cgroup has.
	Memory int64
	// Inline is how many bytes of runs the whole job may pass through the runner
	// before it uses Scratch. The default, a quarter of Memory, suits the direct
	// runner; others hold all of a part's runs in one message.
	Inline int64
	// Scratch is an existing folder that all workers reach, and that the caller
	// removes after the job. Without one, all runs pass through the runner.
	Scratch storage.Path
	// Storage says how to reach Scratch.
	Storage storage.Config
	// Goroutines is how many work on one element. The default is one for each core.
	Goroutines int
}

// Validate reports what is wrong with p.
func (p Params) Validate() error {
	if p.Parts < 0 || p.Parts > engine.MaxParts {
		return fmt.Errorf("the number of parts (--reducers) must be from 1 to %d, not %d", engine.MaxParts, p.Parts)
	}
	return nil
}

// Sum is the CombinePerKey that brings together the runs of each part. It takes
// and returns a PCollection<KV<int, Runs>>.
//
// It merges small runs at once, adding the counts of equal keys. Large ones are
// merged as they are read, so that a part never has to fit in memory.
func Sum(s beam.Scope, runs beam.PCollection) beam.PCollection {
	return beam.CombinePerKey(s.Scope("tally.Sum"), &sumFn{}, runs)
}

type sumFn struct{}

// CreateAccumulator keeps the first input, which others may read, from being one.
func (*sumFn) CreateAccumulator() Runs { return Runs{} }

func (fn *sumFn) AddInput(sum, runs Runs) (Runs, error) { return fn.MergeAccumulators(sum, runs) }

func (*sumFn) MergeAccumulators(sum, runs Runs) (Runs, error) {
	// Merging many at a time copies each record fewer times.
	const batch = 64
	before := len(sum.List)
	if sum = sum.Add(runs); len(sum.List)/batch == before/batch {
		return sum, nil
	}
	sum, err := sum.MergeSmall(context.Background())
	return sum, wire.Mark(err)
}

func (*sumFn) ExtractOutput(sum Runs) (Runs, error) {
	sum, err := sum.MergeSmall(context.Background())
	return sum, wire.Mark(err)
}

// Counts turns summed runs into a PCollection<KV<string, int64>>.
func Counts(s beam.Scope, summed beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("tally.Counts"), &countsFn{}, summed)
}

type countsFn struct{}

func (*countsFn) ProcessElement(ctx context.Context, _ int, runs Runs, emit func(string, int64)) error {
	return wire.Mark(runs.Each(ctx, emit))
}

// Keys turns summed runs into a PCollection<string> that has each key once.
func Keys(s beam.Scope, summed beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("tally.Keys"), &keysFn{}, summed)
}

type keysFn struct{}

func (*keysFn) ProcessElement(ctx context.Context, _ int, runs Runs, emit func(string)) error {
	return wire.Mark(runs.Each(ctx, func(key string, _ int64) { emit(key) }))
}
