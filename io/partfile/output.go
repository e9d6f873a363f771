package partfile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/commit"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/tally"
)

// The errors of an output.
var (
	// ErrExists means that the output is there already, and may not be replaced.
	ErrExists = commit.ErrExists
	// ErrIsFile comes with [ErrExists] where Overwrite would not help.
	ErrIsFile = commit.ErrIsFile
	// ErrTakenOver means that another job has claimed the output.
	ErrTakenOver = commit.ErrTakenOver
	// ErrNotCommitted means that a job ended without publishing its result, as a
	// cancelled one does without any error from its runner.
	ErrNotCommitted = commit.ErrNotCommitted
)

// An Output is a folder that has been claimed for one [Write].
type Output struct {
	target target
	// made holds the folders that Claim made, outermost first.
	made []storage.Path
	// written is set by Write, and mistake by a Write that cannot be right.
	written bool
	mistake error

	keep, readerLeft bool
}

// target is what the workers know of an output.
type target struct {
	Params Params
	Hold   commit.Hold
}

func unpackTarget(packed wire.Packed[target]) (target, error) {
	t, err := packed.Unpack()
	if err == nil {
		err = t.Hold.Connect()
	}
	return t, fault.Mark(err)
}

// Claim reserves the output for a job that reads the given inputs, which it will
// never replace. The caller must Close it.
func Claim(ctx context.Context, params Params, inputs ...storage.Path) (*Output, error) {
	if err := params.Validate(); err != nil {
		return nil, err
	}
	params = params.withDefaults()
	hold, err := params.locate()
	if err == nil {
		err = hold.CheckExisting(ctx, inputs)
	}
	if err != nil {
		return nil, err
	}
	out := &Output{target: target{params, hold}}
	if out.made, err = hold.Take(ctx); err == nil {
		err = hold.CheckRemoval(ctx)
	}
	if err == nil {
		return out, nil
	}
	ctx = context.WithoutCancel(ctx)
	_ = hold.Release(ctx) // the first error is the one to tell
	switch {
	case errors.Is(err, ErrExists), errors.Is(err, ErrTakenOver): // the folders are the winner's
		return nil, err
	case errors.Is(err, commit.ErrScratch):
		err = fmt.Errorf("%w\nName an existing, writable folder with partfile.Params.Scratch", err)
	}
	out.removeMade(ctx)
	return nil, err
}

func (p Params) locate() (hold commit.Hold, err error) {
	var dir, scratch storage.Path
	if p.Dir != Stdout {
		dir, err = p.Storage.Resolve(p.Dir)
	}
	if err == nil && p.Scratch != "" {
		scratch, err = p.Storage.Resolve(p.Scratch)
	}
	if err == nil {
		hold, err = commit.Locate(p.Storage, dir, scratch)
	}
	hold.Overwrite, hold.Prefixes = p.Overwrite, []string{p.Prefix}
	return hold, err
}

// Dir returns the resolved folder, or "" if the result is printed.
func (o *Output) Dir() storage.Path { return o.target.Hold.Dir }

// Tally returns params with this output's parts, scratch folder and permit.
func (o *Output) Tally(params tally.Params) tally.Params {
	params.Parts, params.Scratch, params.Storage = o.target.Params.Parts, o.target.Hold.Scratch, o.target.Params.Storage
	params.Permit = o.target.Hold.Permit()
	return params
}

// Check returns [ErrTakenOver] if the job no longer holds the output.
func (o *Output) Check(ctx context.Context) error { return o.target.Hold.Check(ctx) }

// CheckInputs refuses inputs that the output would replace, as [Claim] does.
func (o *Output) CheckInputs(ctx context.Context, inputs ...storage.Path) error {
	return o.target.Hold.CheckOutside(ctx, inputs)
}

// Confirm returns the totals of a pipeline that has published this output, which Close
// then keeps. It can tell that even if the runner has reported an error.
func (o *Output) Confirm(ctx context.Context) (tally.Totals, error) {
	o.keep = false
	if o.mistake != nil {
		return tally.Totals{}, o.mistake
	}
	packed, err := o.target.Hold.Confirm(ctx)
	if err != nil {
		return tally.Totals{}, err
	}
	done, err := wire.Packed[summary](packed).Unpack()
	for _, dir := range o.made {
		if err == nil && dir.Dir() != o.Dir() {
			err = o.target.Hold.Files().Sync(ctx, dir.Dir())
		}
	}
	o.keep, o.readerLeft = err == nil, done.ReaderLeft
	return done.Totals, err
}

// ReaderLeft reports whether a confirmed result was printed into a pipe whose reader did not
// wait for its end. That is no failure, but the totals are then incomplete.
func (o *Output) ReaderLeft() bool { return o.readerLeft }

// Revoke takes back a Confirm, as when another output of the pipeline has failed.
func (o *Output) Revoke() { o.keep = false }

// Close removes the job's temporary files. Unless the output was confirmed, it also
// undoes all that the job did there. It works even if ctx has been cancelled.
func (o *Output) Close(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if o.keep {
		return o.target.Hold.Release(ctx)
	}
	err := o.target.Hold.Undo(ctx)
	if err != nil { // every step can be repeated, and a fault may pass
		err = o.target.Hold.Undo(ctx)
	}
	o.removeMade(ctx)
	return err
}

// removeMade leaves a folder that anyone has put something in.
func (o *Output) removeMade(ctx context.Context) {
	for _, dir := range slices.Backward(o.made) {
		_ = o.target.Hold.Files().Remove(ctx, dir)
	}
}
