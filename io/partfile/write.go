package partfile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/internal/command/progress"
	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/stage"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	wire.RegisterElement(encodeAttempt, decodeAttempt)
	register.Function1x2(countOnce)
	register.DoFn2x0[[]byte, func(int, tally.Runs)](&everyPartFn{})
	register.DoFn2x3[int, tally.Runs, int, tally.Runs, error](&assignFn{})
	register.DoFn3x2[context.Context, int, tally.Runs, attempt, error](&writeFn{})
	register.DoFn3x1[context.Context, int, func(*attempt) bool, error](&commitFn{})
	register.Iter1[attempt]()
}

// Write writes a bounded collection to out, all windows together. It takes
//   - summed runs, a PCollection<KV<int, tally.Runs>> made with [Output.Tally];
//   - a PCollection<KV<string, int64>>, adding the counts of equal keys; or
//   - a PCollection<string>, of which each becomes a line, equal ones too.
func Write(s beam.Scope, result beam.PCollection, out *Output) {
	s = s.Scope("partfile.Write")
	if result.WindowingStrategy().Fn.Kind != window.GlobalWindows {
		result = beam.WindowInto(s, window.NewGlobalWindows(), result)
	}
	isStrings := result.Type().Type() == reflect.TypeFor[string]()
	if isStrings {
		result = beam.ParDo(s, countOnce, result)
	}
	if _, value := beam.ValidateKVType(result); value.Type() != reflect.TypeFor[tally.Runs]() {
		result = stage.TallyCounts(s, result, out.Tally(tally.Params{}))
	}
	job, parts := wire.Pack(out.job), out.job.Params.Parts
	assigned := beam.ParDo(s, &assignFn{Parts: parts}, result)
	empty := beam.ParDo(s, &everyPartFn{Parts: parts}, beam.Impulse(s))
	attempts := beam.ParDo(s, &writeFn{Job: job, Repeat: isStrings}, tally.Sum(s, beam.Flatten(s, assigned, empty)))
	// The grouping is a checkpoint: a repeated commit sees the same attempts.
	beam.ParDo0(s, &commitFn{Job: job}, beam.GroupByKey(s, beam.AddFixedKey(s, attempts)))
}

func countOnce(line string) (string, int64) { return line, 1 }

// everyPartFn sees to it that a part without keys is written too.
type everyPartFn struct{ Parts int }

func (fn *everyPartFn) ProcessElement(_ []byte, emit func(int, tally.Runs)) {
	for part := range fn.Parts {
		emit(part, tally.Runs{})
	}
}

// assignFn maps the parts of runs onto those of the output.
type assignFn struct{ Parts int }

func (fn *assignFn) ProcessElement(part int, runs tally.Runs) (int, tally.Runs, error) {
	// Only for a multiple is (hash % tallied) % parts the same as hash % parts.
	if tallied := runs.Config.Parts; tallied%fn.Parts != 0 {
		return 0, runs, wire.Mark(fmt.Errorf("runs in %d parts cannot be written as %d; make them with Output.Tally", tallied, fn.Parts))
	}
	return part % fn.Parts, runs, nil
}

// An attempt is a part that has been written whole, under a name of its own.
type attempt struct {
	Part   int
	Path   storage.Path
	Size   int64
	Totals tally.Totals
}

func encodeAttempt(a attempt) ([]byte, error)    { return wire.Pack(a), nil }
func decodeAttempt(data []byte) (attempt, error) { return wire.Packed[attempt](data).Unpack() }

// writeFn merges the runs of a part into its file.
type writeFn struct {
	Job    wire.Packed[job]
	Repeat bool
	job    job
}

func (fn *writeFn) Setup() (err error) {
	fn.job, err = unpackJob(fn.Job)
	return err
}

func (fn *writeFn) ProcessElement(ctx context.Context, part int, runs tally.Runs) (attempt, error) {
	done := attempt{Part: part, Path: fn.job.attempts().Join(fmt.Sprintf("%05d-%s", part, rand.Text()))}
	progress.PartsBegun.Add(1)
	progress.ToMerge.Add(runs.Size())
	fill := func(w io.Writer) (err error) {
		counted := &countingWriter{Writer: w}
		done.Totals, err = fn.merge(ctx, runs, counted)
		done.Size = counted.size
		return err
	}
	err := runs.Config.WithAllowance(ctx, runs.Size(), func() error {
		if fn.job.prints() {
			progress.MakeWayForResults()
			stdout := terminal.Stdout()
			return errors.Join(fill(stdout), stdout.Close())
		}
		return fn.job.files.Write(ctx, done.Path, storage.WriteOptions{SizeHint: runs.Size()}, fill)
	})
	return done, wire.Mark(err)
}

func (fn *writeFn) merge(ctx context.Context, runs tally.Runs, w io.Writer) (tally.Totals, error) {
	packed, err := fn.job.Params.Compress.NewWriter(w)
	if err != nil {
		return tally.Totals{}, err
	}
	write := func(chunk []byte) error {
		_, err := packed.Write(chunk)
		return err
	}
	format := newLineFormat(fn.job.Params, fn.Repeat)
	if format.header != "" {
		if err := write([]byte(format.header)); err != nil {
			return tally.Totals{}, err
		}
	}
	var written atomic.Int64
	render := func(records *engine.Records, out *engine.Output) error { //nolint:unparam // a Renderer
		written.Add(format.render(records, out))
		return nil
	}
	totals, err := runs.Merge(ctx, engine.Merge{
		NewRenderer: func() engine.Renderer { return render },
		Write:       write,
		Progress:    func(decoded int64) { progress.Merged.Add(decoded) },
	})
	if err != nil {
		return totals, err // unclosed, so that what was printed does not look whole
	}
	totals.Written = written.Load()
	return totals, packed.Close()
}

type countingWriter struct {
	io.Writer
	size int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.size += int64(n)
	return n, err
}

// commitFn publishes the parts, once all are written.
type commitFn struct{ Job wire.Packed[job] }

func (fn *commitFn) ProcessElement(ctx context.Context, _ int, next func(*attempt) bool) error {
	job, err := unpackJob(fn.Job)
	if err != nil {
		return err
	}
	var attempts []attempt
	for a := (attempt{}); next(&a); a = (attempt{}) {
		attempts = append(attempts, a)
	}
	return wire.Mark(job.commit(ctx, attempts))
}
