// Package tally runs jobs that turn records into keys, and counts or keeps those. The
// word count, the deduplication and the date count are such jobs, and so can yours be:
//
//	type agents struct{}
//
//	func init() { tally.Register(agents{}) }
//
//	func (agents) Schema() tally.Schema { return tally.Schema{Name: "agents"} }
//
//	func (agents) NewMapper() (tally.Mapper, error) {
//		return tally.EachRecord(func(r record.Record, emit *tally.Emitter) error {
//			emit.Add(agentOf(r.Text()), 1)
//			return nil
//		}), nil
//	}
//
//	counts := tally.Count(s, splits, agents{}, tally.Params{}) // KV<string, int64>
//
// Beam spends about a microsecond on an element, and counting a key takes a few
// nanoseconds. So [Run] counts within its bundle, and emits whole sorted runs, keyed by
// the part that Hadoop's partitioner gives their keys. [Count] is three stages:
//
//	runs := tally.Run(s, splits, agents{}, params) // KV<int, tally.Runs>
//	summed := tally.Sum(s, runs)                   // one element for each part
//	counts := tally.Counts(s, summed)              // KV<string, int64>
//
// Counts are exact and 64 bits wide, and do not depend on any of [Params]. Invalid
// parameters, and stages that cannot be right together, fail the pipeline when it runs,
// with a [fault.ErrParams].
package tally

import (
	"cmp"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/io/storage"
)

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
	// Permit, if set, is a file. Once that is gone, the job stops soon.
	Permit storage.Path
	// Storage says how to reach Scratch.
	Storage storage.Config
	// Goroutines is how many work on one element. The default is one for each core.
	Goroutines int
}

// Validate reports what is wrong with p.
func (p Params) Validate() error {
	if p.Parts < 0 || p.Parts > engine.MaxParts {
		return fault.Params("tally.Params.Parts must be from 1 to %d, not %d", engine.MaxParts, p.Parts)
	}
	return nil
}

// Budget returns Memory, or else its default on this machine.
func (p Params) Budget() int64 { return cmp.Or(p.Memory, engine.DefaultMemory()) }

// NumParts returns Parts, or its default.
func (p Params) NumParts() int {
	const inlineParts = 16
	if p.Scratch == "" {
		return cmp.Or(p.Parts, inlineParts)
	}
	return cmp.Or(p.Parts, 1)
}

// config returns what the engine needs to count keys of a schema.
func (p Params) config(schema Schema) engine.Config {
	return engine.Config{
		Parts: p.NumParts(), Group: schema.Group, Unordered: schema.Unordered, Memory: p.Memory, Inline: p.Inline,
		Scratch: p.Scratch, Storage: p.Storage, Goroutines: p.Goroutines,
	}
}
