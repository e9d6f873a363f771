package partfile

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/windows"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	register.Function1x2(countOnce)
	wire.RegisterFn[assignFn]()
}

// Write writes a bounded collection to out, all windows together. It takes
//   - runs, a PCollection<KV<int, tally.Runs>> made with [Output.Tally];
//   - a PCollection<KV<string, int64>>, or of int as from stats.Count, adding the counts of
//     equal keys; or
//   - a PCollection<string>, of which each becomes a line, equal ones too. They are sorted.
func Write(s beam.Scope, result beam.PCollection, out *Output) {
	s = s.Scope("partfile.Write")
	switch {
	case out.written:
		out.mistake = fault.Params("partfile.Write was called twice for one output; flatten the collections, or claim a second output")
	case !result.IsValid():
		out.mistake = fault.Params("partfile.Write was given no collection")
	case windows.Repeats(result):
		out.mistake = fault.Params("accumulating panes hold a count again and again, so partfile.Write cannot add them up; use discarding panes")
	}
	if out.mistake != nil {
		wire.Refuse(s, out.mistake)
		return
	}
	out.written = true
	isStrings := result.Type().Type() == reflect.TypeFor[string]()
	if isStrings {
		result = beam.ParDo(s, countOnce, result)
	}
	packed := wire.Pack(out.target)
	byPart := tally.Sum(s, beam.ParDo(s, &assignFn{Parts: out.target.Params.Parts}, asRuns(s, result, out)))
	const evenByHash = 256
	if parts := out.target.Params.Parts; 1 < parts && parts < evenByHash {
		byPart = tally.DealOut(s, byPart)
	}
	attempts := beam.ParDo(s, &partFn{Target: packed, Repeat: isStrings}, byPart)
	// The grouping is a checkpoint: a repeated commit sees the same attempts.
	beam.ParDo0(s, &commitFn{Target: packed}, beam.GroupByKey(s, beam.AddFixedKey(s, attempts)))
}

func countOnce(line string) (string, int64) { return line, 1 }

// asRuns returns runs or counts as runs in the global window.
func asRuns(s beam.Scope, col beam.PCollection, out *Output) beam.PCollection {
	if !windows.IsBatch(col) {
		// Top and MinCount apply within each window, before the windows are added up.
		if tally.IsRuns(col) {
			col = tally.Counts(s, tally.Sum(s, col))
		}
		col = beam.WindowInto(s, window.NewGlobalWindows(), col)
	}
	if tally.IsRuns(col) {
		return col
	}
	return tally.FromCounts(s, col, tally.Schema{}, out.Tally(tally.Params{}))
}

// assignFn maps the parts of runs onto those of the output.
type assignFn struct{ Parts int }

func (fn *assignFn) ProcessElement(part int, runs tally.Runs, emit func(int, tally.Runs)) error {
	// Only for a multiple is (hash % tallied) % parts the same as hash % parts.
	if runs.Parts()%fn.Parts != 0 {
		return fault.Mark(fault.Params("runs in %d parts cannot be written as %d; make them with Output.Tally", runs.Parts(), fn.Parts))
	}
	emit(part%fn.Parts, runs)
	// There always is a part 0. It sees to it that a part without keys is written too.
	for other := 1; part == 0 && other < fn.Parts; other++ {
		emit(other, runs.Emptied())
	}
	return nil
}
