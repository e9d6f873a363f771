package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// private keeps a job's unfinished data from other users.
const private fs.FileMode = 0o700

// ErrScratch marks the failure to make a scratch folder outside the output.
var ErrScratch = errors.New("cannot make a scratch folder")

// Take claims the output, makes the job's folders and, with Overwrite, evicts all
// other jobs. It returns the folders on the way to Work that it made, outermost
// first. Even if it fails, the caller must Release the hold.
func (h Hold) Take(ctx context.Context) (made []storage.Path, err error) {
	if h.Dir != "" {
		if made, err = storage.MkdirAll(ctx, h.files, h.temporary()); err == nil {
			err = h.writeClaim(ctx)
		}
	}
	if err == nil {
		err = h.makeFolders(ctx)
	}
	switch {
	case h.Dir == "":
	case errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrScratch):
		err = h.takenOver() // only another job removes these folders
	case err == nil && h.Overwrite:
		err = h.evictOthers(ctx)
	case err == nil:
		err = h.checkAlone(ctx)
	}
	return made, err
}

// CheckRemoval finds out at once what would otherwise fail the commit: a bucket may take objects, and not let them go.
func (h Hold) CheckRemoval(ctx context.Context) error {
	if !storage.TraitsOf(h.files).Flat {
		return nil
	}
	probe := h.Staged().Join("probe")
	if err := h.mark(ctx, probe); err != nil {
		return err
	}
	err := h.remove(ctx, probe)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w\nA job moves and deletes what it writes, so it needs that right, and a bucket without a retention policy\n"+
			"The few small objects below %s can be deleted once that is so", err, h.Staged().Dir())
	}
	return err
}

func (h Hold) writeClaim(ctx context.Context) error {
	if h.Overwrite {
		return storage.WriteFile(ctx, h.files, h.claim(), storage.WriteOptions{Temporary: true}, []byte(h.ID))
	}
	err := h.files.Create(ctx, h.claim(), []byte(h.ID))
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if holder, err := h.holder(ctx); err != nil || holder == h.ID { // a repeated request finds itself
		return err
	}
	return h.exists()
}

// holder returns the ID in the claim, or "".
func (h Hold) holder(ctx context.Context) (string, error) {
	id, err := storage.ReadFile(ctx, h.files, h.claim())
	return string(id), driver.IgnoreMissing(err)
}

func (h Hold) makeFolders(ctx context.Context) error {
	for _, dir := range []storage.Path{h.Work, h.Staged(), h.Scratch} {
		files, err := h.Storage.FileSystem(dir)
		if err != nil {
			return err
		}
		err = files.Mkdir(ctx, dir, private)
		if err != nil && strings.HasPrefix(dir.Base(), scratchPrefix) {
			return fmt.Errorf("%w in %s: %w", ErrScratch, dir.Dir(), cmp.Or(errors.Unwrap(err), err))
		}
		if err != nil {
			return err
		}
		if info, err := files.Stat(ctx, dir); err == nil && info.Unsupported != "" {
			return fmt.Errorf("cannot write in %s: %s", dir.Dir(), info.Unsupported)
		}
	}
	return h.mark(ctx, h.Permit())
}

// others lists what other jobs have in _temporary. Each job makes its folder before
// it looks for others, so of any two at least one sees the other.
func (h Hold) others(ctx context.Context) ([]storage.Info, error) {
	entries, err := h.list(ctx, h.temporary())
	return slices.DeleteFunc(entries, func(e storage.Info) bool { return e.Path == h.claim() || e.Path == h.Work }), err
}

// checkAlone is for a job that replaces nothing. Another may have come, and even
// gone, since the folder was found missing.
func (h Hold) checkAlone(ctx context.Context) error {
	others, err := h.others(ctx)
	if err != nil {
		return err
	}
	entries, err := h.list(ctx, h.Dir)
	if len(others) > 0 || len(h.resultIn(entries)) > 0 {
		return h.exists()
	}
	return err
}

// evictOthers removes the folders of earlier jobs, dead or alive. It lists them
// again and again, because a job that is being undone changes its folder's name.
func (h Hold) evictOthers(ctx context.Context) error {
	// A live job in a flat store can bring its folder back, but without a permit.
	evicted := map[storage.Path]bool{}
	for {
		entries, err := h.others(ctx)
		if err != nil {
			return err
		}
		if err := h.checkLatest(ctx); err != nil {
			return err
		}
		var others []Hold
		for _, entry := range entries {
			if entry.Kind == storage.Folder && !evicted[entry.Path] {
				others = append(others, h.other(entry.Path))
			}
			evicted[entry.Path] = true
		}
		if len(others) == 0 {
			return h.removeFiles(ctx, entries)
		}
		if err := h.evict(ctx, others); err != nil {
			return err
		}
	}
}

// checkLatest makes sure that of two jobs only one evicts the other.
func (h Hold) checkLatest(ctx context.Context) error {
	holder, err := h.holder(ctx)
	if err == nil && holder != "" && holder != h.ID {
		return h.takenOver()
	}
	return cmp.Or(err, h.Check(ctx))
}

// removeFiles removes claims that were never finished.
func (h Hold) removeFiles(ctx context.Context, entries []storage.Info) error {
	for _, entry := range entries {
		if entry.Kind != storage.Folder {
			if err := h.remove(ctx, entry.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// other returns the hold of the job whose folder is work, as far as this job knows it.
func (h Hold) other(work storage.Path) Hold {
	other := h
	other.ID, _, _ = strings.Cut(work.Base(), "-")
	other.Work, other.Scratch = work, work.Join("scratch")
	if h.Scratch.Dir() != h.Work {
		other.Scratch = h.Scratch.Dir().Join(scratchPrefix + other.ID)
	}
	return other
}

func (h Hold) evict(ctx context.Context, others []Hold) error {
	// One of them may be undoing the commit of another, so all are stopped first.
	for _, other := range others {
		for _, permit := range []storage.Path{other.Permit(), other.undoing()} {
			if err := h.remove(ctx, permit); err != nil {
				return err
			}
		}
	}
	for _, other := range others {
		if err := other.settle(ctx, h.Permit()); err != nil {
			return err
		}
	}
	return nil
}

// settle removes the folder of a job that has lost its permit. If the job stopped in
// mid-commit, the earlier result is put back first. permit is that of who acts.
func (h Hold) settle(ctx context.Context, permit storage.Path) error {
	journal, err := h.fence(ctx, permit)
	if errors.Is(err, errMoved) {
		return nil
	}
	if err == nil && journal != nil {
		err = h.restore(ctx, journal, permit)
	}
	if err != nil {
		return err
	}
	return h.removeFolders(ctx)
}
