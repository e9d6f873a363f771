package tally

import (
	"cmp"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/windows"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/textfile"
)

func init() { wire.RegisterFn[emptyFn]() }

// Run is the ParDo that does a job. It takes a PCollection<textfile.Split> or, more slowly,
// a PCollection<string> of lines, and returns a PCollection<KV<int, Runs>> for [Sum].
//
// The input may be in fixed or sliding windows with the default trigger. [Count] and
// [Distinct] also take sessions and any trigger.
func Run(s beam.Scope, input beam.PCollection, job Job, params Params) beam.PCollection {
	s = s.Scope("tally.Run")
	packed, err := pack(job, params)
	switch err = cmp.Or(checkInput(input), err); {
	case err != nil:
		return Refuse(s, err)
	case !windows.IsWhole(input):
		return Refuse(s, errNotWhole)
	case !windows.IsBatch(input):
		return gather(s, combineEach(s, input, packed, job.Schema()), job.Schema(), params)
	case textfile.IsSplits(input):
		return beam.ParDo(s, &splitsFn{Plan: packed}, input)
	}
	return withEmpty(s, beam.ParDo(s, &stringsFn{Plan: packed}, input), emptyRuns(job.Schema(), params))
}

func checkInput(input beam.PCollection) error {
	if !input.IsValid() || !textfile.IsSplits(input) && input.Type().Type() != reflect.TypeFor[string]() {
		return fault.Params("a job takes a PCollection<string> or a PCollection<textfile.Split>, not %v", input)
	}
	return nil
}

// withEmpty adds empty runs, so that even the result of no input has its schema.
func withEmpty(s beam.Scope, runs beam.PCollection, empty Runs) beam.PCollection {
	return beam.Flatten(s, runs, beam.ParDo(s, &emptyFn{Runs: wire.Pack(empty.content)}, beam.Impulse(s)))
}

type emptyFn struct{ Runs wire.Packed[content] }

func (fn *emptyFn) ProcessElement(_ []byte, emit func(int, Runs)) error {
	empty, err := decodeRuns(fn.Runs)
	emit(0, empty)
	return err
}

// Count does a job and returns a PCollection<KV<string, int64>>. In any windows and with any
// trigger, it gives what stats.Count gives for the job's keys.
func Count(s beam.Scope, input beam.PCollection, job Job, params Params) beam.PCollection {
	s = s.Scope("tally.Count")
	packed, err := pack(job, params)
	if err != nil || checkInput(input) != nil || windows.IsBatch(input) {
		return Counts(s, Sum(s, Run(s, input, job, params)))
	}
	schema := job.Schema()
	return beam.ParDo(s, &finishFn{Keeps: schema.Keeps, MinCount: schema.MinCount}, combineEach(s, input, packed, schema))
}

// Distinct is [Count] without the counts, a PCollection<string>.
func Distinct(s beam.Scope, input beam.PCollection, job Job, params Params) beam.PCollection {
	s = s.Scope("tally.Distinct")
	if checkInput(input) != nil || windows.IsBatch(input) {
		return Keys(s, Sum(s, Run(s, input, job, params)))
	}
	return beam.DropValue(s, Count(s, input, job, params))
}
