// Package commit replaces the result in a folder, so that _SUCCESS stands only beside
// a whole one, whatever is killed and whoever else is at work there.
//
// While a job runs, the folder holds:
//
//	_temporary/claim        the ID of the latest job, to which the others give way
//	_temporary/ID/permit    there while the job's workers may go on
//	_temporary/ID/undoing   the permit, once the launcher has taken it back
//	_temporary/ID/staged    all that is to be moved in: parts, _SUCCESS, journal, receipt
//	_temporary/ID/scratch   runs that did not fit in memory
//	_temporary/ID/journal   what the folder held, and what it is to hold
//	_temporary/ID/old       the result that is being replaced
//	_temporary/ID/receipt   there once the commit is complete
//
// Four rules make every step safe to stop and to repeat:
//
//  1. The result changes only while there is a journal. That comes in before the first
//     change, and is the first thing to be cleaned up. A folder without one is rubbish.
//  2. _SUCCESS goes out first, and comes in last, after a check of the folder. So a
//     folder that has one is whole, and no other job undoes it.
//  3. A job moves in only what it staged before it last saw its permit. Removing the
//     permit and then the staged files stops that for good.
//  4. A job moves out only what it listed before it last saw its permit, and only into
//     the journal's folder. Renaming that folder stops that for good. In a flat store,
//     giving each file a new version does.
package commit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// A Hold is one job's hold on an output. It can be sent to workers, who Connect it.
type Hold struct {
	ID string
	// Dir is the output. It is empty for a result that is printed.
	Dir storage.Path
	// Work is the job's own folder, and Scratch the one for its runs.
	Work, Scratch storage.Path
	// Prefixes are those of parts that may be replaced, beside Hadoop's usual ones.
	Prefixes []string
	// Overwrite allows Dir to hold a result already.
	Overwrite bool
	Storage   storage.Config

	files storage.FileSystem
}

const (
	temporaryName = "_temporary"
	// scratchPrefix and a job's ID name its folder within one that others use too.
	scratchPrefix = "beamtally-"
)

// newID is replaced by tests that must repeat a history.
var newID = rand.Text

// Locate returns the hold that a new job would have on dir, and changes nothing. An
// empty dir is for a printed result, and an empty scratch for the usual place.
func Locate(config storage.Config, dir, scratch storage.Path) (Hold, error) {
	h := Hold{ID: newID(), Dir: dir, Storage: config}
	h.Work = h.temporary().Join(h.ID)
	if dir == "" {
		base, err := config.Local().Resolve(os.TempDir())
		if err != nil {
			return h, err
		}
		if scratch != "" && scratch.IsLocal() {
			base = scratch
		}
		h.Work = base.Join(scratchPrefix + h.ID)
	}
	h.Scratch = h.Work.Join("scratch")
	if scratch != "" {
		h.Scratch = scratch.Join(scratchPrefix + h.ID)
	}
	return h, h.Connect()
}

// Connect makes a hold that has been sent to a worker ready for use.
func (h *Hold) Connect() (err error) {
	h.files, err = h.Storage.FileSystem(h.Work)
	return err
}

// Files returns the file system of the output.
func (h Hold) Files() storage.FileSystem { return h.files }

// Staged returns the folder in which to write parts, each under a new name.
func (h Hold) Staged() storage.Path { return h.Work.Join("staged") }

// Permit returns the file that is there for as long as the job may go on.
func (h Hold) Permit() storage.Path { return h.Work.Join("permit") }

func (h Hold) temporary() storage.Path { return h.Dir.Join(temporaryName) }
func (h Hold) claim() storage.Path     { return h.temporary().Join("claim") }
func (h Hold) undoing() storage.Path   { return h.Work.Join("undoing") }
func (h Hold) journal() storage.Path   { return h.Work.Join("journal") }
func (h Hold) old() storage.Path       { return h.Work.Join("old") }
func (h Hold) receipt() storage.Path   { return h.Work.Join("receipt") }

// ErrTakenOver means that another job has claimed the output.
var ErrTakenOver = errors.New("another job has taken over the output")

// Check returns [ErrTakenOver] unless the job still has its permit.
func (h Hold) Check(ctx context.Context) error { return h.check(ctx, h.Permit()) }

func (h Hold) check(ctx context.Context, permit storage.Path) error {
	held, err := storage.Exists(ctx, h.files, permit)
	if err == nil && !held {
		return h.takenOver()
	}
	return err
}

func (h Hold) takenOver() error {
	return fmt.Errorf("%w %s, or it was removed", ErrTakenOver, cmp.Or(h.Dir, h.Work))
}

// list returns what dir holds, which is nothing if it is missing.
func (h Hold) list(ctx context.Context, dir storage.Path) ([]storage.Info, error) {
	entries, err := h.files.List(ctx, dir)
	return entries, driver.IgnoreMissing(err)
}

// listHeld lists the output. The permit is checked afterwards, so nothing that is
// listed belongs to a later job.
func (h Hold) listHeld(ctx context.Context, permit storage.Path) ([]storage.Info, error) {
	entries, err := h.list(ctx, h.Dir)
	if err != nil {
		return nil, err
	}
	return entries, h.check(ctx, permit)
}

// mark writes an empty file that need not survive a power cut.
func (h Hold) mark(ctx context.Context, path storage.Path) error {
	return storage.WriteFile(ctx, h.files, path, storage.WriteOptions{Temporary: true}, nil)
}

// remove removes a file, if it is there.
func (h Hold) remove(ctx context.Context, file storage.Path) error {
	return driver.IgnoreMissing(h.files.Remove(ctx, file))
}

// moveAll moves entries into a folder. One that is gone has been moved by an earlier
// try, or else the check before _SUCCESS fails.
func (h Hold) moveAll(ctx context.Context, entries []storage.Info, into storage.Path) error {
	return eachInParallel(ctx, entries, func(ctx context.Context, entry storage.Info) error {
		return driver.IgnoreMissing(h.files.Rename(ctx, entry, into.Join(entry.Path.Base())))
	})
}

// splitSuccess returns _SUCCESS, if entries has it, and the others.
func splitSuccess(entries []storage.Info) (success, others []storage.Info) {
	for _, entry := range entries {
		if entry.Path.Base() == result.Success {
			success = append(success, entry)
		} else {
			others = append(others, entry)
		}
	}
	return success, others
}

// parallelCalls matters in a flat store, where each move is a slow call.
var parallelCalls = 16

func eachInParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	if parallelCalls == 1 || len(items) == 1 {
		for _, item := range items {
			if err := do(ctx, item); err != nil {
				return err
			}
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCalls)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}
