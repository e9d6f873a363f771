package dfs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/beamtally/beamtally/internal/errno"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

func (s *shell) moveAll(ctx context.Context, steps []step) error {
	if err := s.unmark(ctx, steps); err != nil {
		return err
	}
	// Each _SUCCESS arrives last.
	last := slices.DeleteFunc(slices.Clone(steps), func(st step) bool { return !st.isSuccess() })
	for _, st := range append(slices.DeleteFunc(steps, step.isSuccess), last...) {
		if st.source.Kind == storage.Pipe {
			return fmt.Errorf("%s is not a file or folder", st.source.Path)
		}
		if err := s.checkFree(ctx, st.target); err != nil {
			return err
		}
		var err error
		together := st.source.Path.Origin() == st.target.path.Origin()
		if together {
			err = st.source.files.Rename(ctx, st.source.Info, st.target.path)
		}
		if !together || errno.IsOtherDevice(err) {
			err = s.moveByCopying(ctx, st)
		}
		if err == nil && st.isSuccess() {
			err = moveDescription(ctx, st)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// moveDescription is for one that is a file of its own, and has been left behind.
func moveDescription(ctx context.Context, st step) error {
	if _, labelled := st.source.files.(driver.Labeler); labelled {
		return nil
	}
	if err := copyDescription(ctx, st); err != nil {
		return err
	}
	return result.Detach(ctx, st.source.files, st.source.Path)
}

// moveByCopying removes only what it has copied, and what is still as it was then.
func (s *shell) moveByCopying(ctx context.Context, st step) error {
	whole, err := s.plan(ctx, []step{st}, true)
	if err != nil {
		return err
	}
	if err := s.copyFiles(ctx, whole.files); err != nil {
		return err
	}
	if err := whole.finishTarget(ctx); err != nil {
		return err
	}
	if err := st.target.files.Sync(ctx, st.target.path.Dir()); err != nil {
		return err
	}
	return whole.removeSource(ctx)
}

// finishTarget makes the links, sets the permissions, and has it all reach the disk.
func (t *tree) finishTarget(ctx context.Context) error {
	for _, link := range t.links {
		leadsTo, err := os.Readlink(string(link.source.Path))
		if err == nil {
			_ = os.Remove(string(link.target.path)) // a file there may be replaced, as has been checked
			err = os.Symlink(leadsTo, string(link.target.path))
		}
		if err != nil {
			return err
		}
	}
	for _, st := range slices.Backward(slices.Concat(t.folders, t.files)) {
		if st.source.Kind == storage.Folder {
			if err := st.target.files.Sync(ctx, st.target.path); err != nil {
				return err
			}
		}
		if target, ok := st.target.files.(driver.Chmoder); ok && st.source.hasPermissions() {
			if err := target.Chmod(ctx, st.target.path, st.source.Mode); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tree) removeSource(ctx context.Context) (kept error) {
	// Each _SUCCESS leaves first.
	for _, marks := range []bool{true, false} {
		for _, st := range t.files {
			if st.isSuccess() == marks {
				kept = errors.Join(kept, st.source.removeUnchanged(ctx))
			}
		}
	}
	for _, description := range t.descriptions {
		kept = errors.Join(kept, description.removeUnchanged(ctx))
	}
	for _, link := range t.links {
		kept = errors.Join(kept, link.source.files.Remove(ctx, link.source.Path))
	}
	for _, folder := range slices.Backward(t.folders) {
		if err := folder.source.removeEmpty(ctx); kept == nil {
			kept = err // any later one follows from it
		}
	}
	return kept
}

func (e entry) removeUnchanged(ctx context.Context) error {
	now, err := e.files.Stat(ctx, e.Path)
	if err == nil && e.Path.Base() != result.DescriptionFile {
		now, err = storage.Pin(ctx, e.files, now)
	}
	switch {
	case err != nil:
		return driver.IgnoreMissing(err)
	case now.Open:
		return fmt.Errorf("%s is still open for writing, so it has been copied but not removed", e.Path)
	case now.Version != e.Version || now.Size != e.Size:
		return fmt.Errorf("%s has changed since it was copied, so it has not been removed", e.Path)
	}
	return e.files.Remove(ctx, e.Path)
}

func (e entry) removeEmpty(ctx context.Context) error {
	switch added, err := e.children(ctx); {
	case driver.IgnoreMissing(err) != nil:
		return err
	case len(added) > 0:
		return fmt.Errorf("%s has appeared since its folder was copied, so it has not been moved", added[0].Path)
	}
	return driver.IgnoreMissing(e.files.Remove(ctx, e.folderPath()))
}
