package commit

import (
	"context"
	"errors"
	"fmt"

	"github.com/beamtally/beamtally/internal/errno"
	"github.com/beamtally/beamtally/io/storage"
)

// Release removes the job's own files and its claim, and leaves the result as it is.
func (h Hold) Release(ctx context.Context) error {
	h.emptyLocalScratch(ctx)
	err := h.stopWorkers(ctx)
	if err == nil {
		err = h.removeFolders(ctx)
	}
	if err == nil && h.Dir != "" {
		err = h.removeClaim(ctx)
	}
	if err != nil {
		return fmt.Errorf("could not remove the job's temporary files: %w", err)
	}
	return nil
}

// stopWorkers keeps a commit that is being repeated from writing a new journal.
func (h Hold) stopWorkers(ctx context.Context) error {
	if err := h.remove(ctx, h.Permit()); err != nil {
		return err
	}
	return h.removeAll(ctx, h.Staged())
}

func (h Hold) removeClaim(ctx context.Context) error {
	if holder, err := h.holder(ctx); holder != h.ID {
		return err
	}
	if err := h.remove(ctx, h.claim()); err != nil {
		return err
	}
	_ = h.files.Remove(ctx, h.temporary()) // fails if the next job is already in it
	return nil
}

// emptyLocalScratch has all cores help, because freeing large files takes a while.
// Listing follows links, so it is only for a folder that this job made itself.
// removeFolders reports what it fails to remove.
func (h Hold) emptyLocalScratch(ctx context.Context) {
	files, err := h.Storage.FileSystem(h.Scratch)
	if err != nil || !h.Scratch.IsLocal() {
		return
	}
	runs, _ := files.List(ctx, h.Scratch)
	_ = eachInParallel(ctx, runs, func(ctx context.Context, run storage.Info) error { return files.Remove(ctx, run.Path) })
}

// removeFolders removes the journal, and then all else that the job has.
func (h Hold) removeFolders(ctx context.Context) error {
	if err := h.remove(ctx, h.journal()); err != nil {
		return err
	}
	if err := h.removeAll(ctx, h.Work); err != nil || h.Scratch.Dir() == h.Work {
		return err
	}
	return h.removeScratch(ctx)
}

func (h Hold) removeScratch(ctx context.Context) (err error) {
	if h.files, err = h.Storage.FileSystem(h.Scratch); err != nil {
		return err
	}
	return h.removeAll(ctx, h.Scratch)
}

// removeAll tries again if a job that is alive adds a file meanwhile.
func (h Hold) removeAll(ctx context.Context, dir storage.Path) (err error) {
	for range 100 {
		if err = h.files.RemoveAll(ctx, dir); !errno.IsNotEmpty(err) {
			break
		}
	}
	return err
}

// Abandon is for a worker that finds its permit gone. In a flat store nothing has
// kept it from writing on, so it removes what it may have written since.
func (h Hold) Abandon(ctx context.Context) error {
	return errors.Join(h.removeAll(ctx, h.Staged()), h.removeScratch(ctx))
}
