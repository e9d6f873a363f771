package tally

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/beamtally/beamtally/internal/commit"
	"github.com/beamtally/beamtally/io/storage"
)

// permitInterval is how often long work looks for its permit.
var permitInterval = 2 * time.Second

// Reserve runs work on the runs once the other elements in this process leave it the
// memory. Its context ends if the job loses its permit. work must not emit elements, or it
// could wait for itself.
func (r Runs) Reserve(ctx context.Context, work func(context.Context) error) error {
	return r.reserve(ctx, r.Size(), work)
}

func (r Runs) reserve(ctx context.Context, size int64, work func(context.Context) error) error {
	return r.content.Sorted.Config.WithAllowance(ctx, size, func() error { return r.whilePermitted(ctx, work) })
}

func (r Runs) whilePermitted(ctx context.Context, work func(context.Context) error) error {
	if r.content.Permit == "" {
		return work(ctx)
	}
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	interval := permitInterval
	go func() {
		for {
			select {
			case <-working.Done():
				return
			case <-time.After(interval):
				if err := r.checkPermit(working); err != nil {
					stop(err)
				}
			}
		}
	}()
	err := r.checkWhereFlat(ctx)
	if err == nil {
		err = work(working)
	}
	if err != nil && working.Err() != nil {
		err = context.Cause(working)
	}
	return cmp.Or(r.checkWhereFlat(ctx), err)
}

// checkPermit takes a failure to look for no answer.
func (r Runs) checkPermit(ctx context.Context) error {
	files, err := r.content.Sorted.Config.Storage.FileSystem(r.content.Permit)
	if err != nil {
		return err
	}
	if _, err := files.Stat(ctx, r.content.Permit); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w, or it was removed: %s is gone", commit.ErrTakenOver, r.content.Permit)
	}
	return nil
}

// checkWhereFlat is for a scratch folder in a flat store. On a disk, a job whose folder has
// been removed fails at its next write. Here it would go on, and leave its files.
func (r Runs) checkWhereFlat(ctx context.Context) error {
	config := r.content.Sorted.Config
	if r.content.Permit == "" || config.Scratch == "" {
		return nil
	}
	files, err := config.Storage.FileSystem(config.Scratch)
	if err != nil || !storage.TraitsOf(files).Flat {
		return err
	}
	if err = r.checkPermit(ctx); errors.Is(err, commit.ErrTakenOver) {
		_ = files.RemoveAll(ctx, config.Scratch) // the loss of the permit is the error to tell
	}
	return err
}
