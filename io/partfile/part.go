package partfile

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/commit"
	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/text/stdout"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	wire.RegisterElement(encodeAttempt, decodeAttempt)
	wire.RegisterFn[partFn]()
}

// An attempt is a part that has been written whole, under a name of its own.
type attempt struct {
	Part    commit.Part
	Summary summary
	// Description is begun by part 0.
	Description *result.Description
}

// A summary is what the launcher learns of a result.
type summary struct {
	Totals     tally.Totals
	ReaderLeft bool
}

func encodeAttempt(a attempt) ([]byte, error)    { return wire.Pack(a), nil }
func decodeAttempt(data []byte) (attempt, error) { return wire.Packed[attempt](data).Unpack() }

// partFn merges the runs of a part into its file.
type partFn struct {
	Target wire.Packed[target]
	// Repeat writes each key as often as it was counted, and no counts.
	Repeat bool
	target target
}

func (fn *partFn) Setup() (err error) {
	fn.target, err = unpackTarget(fn.Target)
	return err
}

func (fn *partFn) ProcessElement(ctx context.Context, part int, runs tally.Runs) (attempt, error) {
	params, hold := fn.target.Params, fn.target.Hold
	rows, err := params.rowsOf(runs, fn.Repeat)
	if err != nil {
		return attempt{}, fault.Mark(err)
	}
	var done attempt
	done.Part.Name = result.PartName(params.Prefix, part, rows.suffix)
	done.Part.Staged = hold.Staged().Join(fmt.Sprintf("%05d-%s", part, rand.Text()))
	if part == 0 {
		done.Description = &result.Description{Job: runs.Schema().Name, Options: runs.Schema().Options, Layout: rows.layout}
	}
	progress := meter.Of(ctx)
	progress.PartsBegun.Add(1)
	progress.ToMerge.Add(runs.Size())
	err = runs.Reserve(ctx, func(ctx context.Context) error {
		fill := func(w io.Writer) (err error) {
			counted := &countingWriter{Writer: w}
			done.Summary.Totals, err = rows.write(ctx, runs, counted)
			done.Part.Size = counted.size
			return err
		}
		if hold.Dir == "" {
			return done.print(progress, fill)
		}
		return hold.Files().Write(ctx, done.Part.Staged, storage.WriteOptions{SizeHint: runs.Size()}, fill)
	})
	return done, fault.Mark(fn.target.abandonIfTakenOver(ctx, err))
}

func (a *attempt) print(progress *meter.Meter, fill func(io.Writer) error) error {
	if progress.BeforePrinting != nil {
		progress.BeforePrinting()
	}
	out := stdout.Open()
	err := cmp.Or(fill(out), out.Close())
	a.Summary.ReaderLeft = errors.Is(err, stdout.ErrReaderLeft)
	return stdout.UnlessReaderLeft(err)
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
