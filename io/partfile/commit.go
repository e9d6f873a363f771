package partfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/commit"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	wire.RegisterFn[commitFn]()
	register.Iter1[attempt]()
}

// commitFn publishes the parts, once all are written.
type commitFn struct{ Target wire.Packed[target] }

func (fn *commitFn) ProcessElement(ctx context.Context, _ int, next func(*attempt) bool) error {
	t, err := unpackTarget(fn.Target)
	if err != nil {
		return err
	}
	var attempts []attempt
	for a := (attempt{}); next(&a); a = (attempt{}) {
		attempts = append(attempts, a)
	}
	return fault.Mark(t.abandonIfTakenOver(ctx, t.commit(ctx, attempts)))
}

// commit can be repeated from any point.
func (t target) commit(ctx context.Context, attempts []attempt) error {
	whole, err := t.assemble(attempts)
	if err != nil {
		return err
	}
	err = t.Hold.Publish(ctx, whole)
	if !t.Params.Unattended {
		return err
	}
	// An earlier try may have published the result, and then cleaned up its permit.
	if err != nil {
		if published, _ := t.Hold.HasPublished(ctx); !published {
			return err
		}
	}
	return t.Hold.Release(ctx)
}

func (t target) assemble(attempts []attempt) (whole commit.Result, err error) {
	var done summary
	var description *result.Description
	names := map[string]bool{}
	for _, a := range attempts {
		done.Totals.Add(a.Summary.Totals)
		done.ReaderLeft = done.ReaderLeft || a.Summary.ReaderLeft
		whole.Parts, description = append(whole.Parts, a.Part), cmp.Or(description, a.Description)
		names[a.Part.Name] = true
	}
	if len(attempts) != t.Params.Parts || len(names) != t.Params.Parts {
		return whole, fmt.Errorf("the runner delivered %d of %d parts", len(attempts), t.Params.Parts)
	}
	whole.Summary = wire.Pack(done)
	if !t.Params.OmitSuccess {
		whole.Description, err = t.describe(*description, whole.Parts, done.Totals).Encode()
	}
	return whole, err
}

// describe completes the description that part 0 has begun.
func (t target) describe(d result.Description, parts []commit.Part, totals tally.Totals) *result.Description {
	d.Version, d.ID, d.Parts, d.Digest = result.Version, t.Hold.ID, len(parts), commit.Digest(parts)
	d.Options = result.Options(d.Options)
	d.Totals = result.Totals{
		Bytes: totals.Bytes, Lines: totals.Lines, Counted: totals.Records, Distinct: totals.Distinct, Written: totals.Written,
		Notes: map[string]int64{},
	}
	for phrase, note := range totals.Notes {
		d.Totals.Notes[phrase] = note.Count
	}
	return &d
}

// abandonIfTakenOver returns err, and leaves no files of a job that may not go on.
func (t target) abandonIfTakenOver(ctx context.Context, err error) error {
	if errors.Is(err, ErrTakenOver) {
		_ = t.Hold.Abandon(ctx) // the loss of the output is the error to tell
	}
	return err
}
