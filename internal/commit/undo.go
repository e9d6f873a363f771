package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// Undo takes back the job's commit, however far it got, and then is [Hold.Release].
// If another job has taken over, that is left to it.
func (h *Hold) Undo(ctx context.Context) error {
	if h.Dir == "" {
		return h.Release(ctx)
	}
	err := h.undo(ctx)
	if errors.Is(err, ErrTakenOver) || errors.Is(err, errMoved) {
		return h.removeScratch(ctx) // the other job may still need the rest
	}
	if err != nil {
		return fmt.Errorf("could not clean up %s; the next job that overwrites it puts back any earlier result: %w", h.Dir, err)
	}
	return h.Release(ctx)
}

func (h *Hold) undo(ctx context.Context) error {
	// The workers stop at this, and the launcher goes on under the new name.
	if err := h.files.Rename(ctx, storage.Info{Path: h.Permit()}, h.undoing()); driver.IgnoreMissing(err) != nil {
		return err
	}
	j, err := h.fence(ctx, h.undoing())
	if err != nil || j == nil {
		return err
	}
	if err := h.unseal(ctx, j); err != nil {
		return err
	}
	return h.restore(ctx, j, h.undoing())
}

// errMoved means that a folder is gone from under its name, and someone else's care.
var errMoved = errors.New("the folder has moved")

// fence makes sure that a job without a permit changes the output no more. It returns
// the job's journal, or nil if the job has changed nothing. permit is that of who acts.
func (h *Hold) fence(ctx context.Context, permit storage.Path) (*journal, error) {
	if err := h.removeAll(ctx, h.Staged()); err != nil {
		return nil, err
	}
	j, err := h.readJournal(ctx)
	if err != nil || j == nil {
		return nil, err
	}
	if storage.TraitsOf(h.files).Flat {
		return j, h.renewVersions(ctx, permit)
	}
	renamed := h.temporary().Join(h.ID + "-" + newID())
	err = h.files.Rename(ctx, storage.Info{Path: h.Work, Kind: storage.Folder}, renamed)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errMoved
	}
	if err != nil {
		return nil, err
	}
	if h.Scratch.Dir() == h.Work {
		h.Scratch = renamed.Join(h.Scratch.Base())
	}
	h.Work = renamed
	return j, nil
}

// renewVersions spoils every listing of the output that anyone has made so far.
func (h Hold) renewVersions(ctx context.Context, permit storage.Path) error {
	entries, err := h.listHeld(ctx, permit)
	if err != nil {
		return err
	}
	return h.moveAll(ctx, slices.DeleteFunc(entries, func(e storage.Info) bool { return prefixOf(e) == "" }), h.Dir)
}

// unseal removes the job's own receipt and _SUCCESS.
func (h Hold) unseal(ctx context.Context, j *journal) error {
	if err := h.remove(ctx, h.receipt()); err != nil {
		return err
	}
	entries, err := h.listHeld(ctx, h.undoing())
	if err != nil {
		return err
	}
	if _, hadSuccess := j.Old[result.Success]; hadSuccess {
		if setAside, err := storage.Exists(ctx, h.files, h.old().Join(result.Success)); !setAside {
			return err // the one in the output is still the old one
		}
	}
	success, _ := splitSuccess(entries)
	return h.withdrawSuccess(ctx, success, h.Work, h.undoing())
}

// restore puts back the result that a journal names, unless the commit is complete.
// Each file shows by its name alone where it belongs, so this can be repeated.
func (h Hold) restore(ctx context.Context, j *journal, permit storage.Path) error {
	if finished, err := h.isFinished(ctx); finished || err != nil {
		return err
	}
	entries, err := h.listHeld(ctx, permit)
	success, others := splitSuccess(entries)
	if len(success) > 0 || err != nil {
		return err
	}
	added := j.added()
	discarded := slices.DeleteFunc(others, func(e storage.Info) bool { return !added[e.Path.Base()] })
	if err := h.moveAll(ctx, discarded, h.Work); err != nil {
		return err
	}
	old, err := h.list(ctx, h.old())
	if err != nil {
		return err
	}
	for i := range old {
		old[i].Version = "" // a bucket that keeps versions would find one that is gone
	}
	success, others = splitSuccess(old)
	if err := h.moveAll(ctx, others, h.Dir); err != nil {
		return err
	}
	// If someone has changed the folder by hand, it stays without _SUCCESS.
	if entries, err = h.listHeld(ctx, permit); err != nil || !j.isRestored(entries) {
		return err
	}
	if err := h.files.Sync(ctx, h.Dir); err != nil {
		return err
	}
	if err := h.moveAll(ctx, success, h.Dir); err != nil {
		return err
	}
	return h.files.Sync(ctx, h.Dir)
}

// isFinished reports whether the job has a receipt, or has begun to clean up. Since
// the journal goes first, a receipt that has just been removed is not missed.
func (h Hold) isFinished(ctx context.Context) (bool, error) {
	if committed, err := storage.Exists(ctx, h.files, h.receipt()); committed || err != nil {
		return committed, err
	}
	underWay, err := storage.Exists(ctx, h.files, h.journal())
	return !underWay, err
}

// added returns the names that only the new result has.
func (j *journal) added() map[string]bool {
	added := map[string]bool{}
	for _, name := range j.New {
		_, replaces := j.Old[name]
		added[name] = !replaces
	}
	return added
}

// isRestored reports whether entries hold the old result, but for its _SUCCESS, and
// no other parts.
func (j *journal) isRestored(entries []storage.Info) bool {
	missing := maps.Clone(j.Old)
	delete(missing, result.Success)
	for _, entry := range entries {
		old, wanted := missing[entry.Path.Base()]
		if wanted && old.Size != entry.Size || !wanted && result.IsPart(entry) {
			return false
		}
		delete(missing, entry.Path.Base())
	}
	return len(missing) == 0
}
