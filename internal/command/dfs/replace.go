package dfs

import (
	"context"
	"fmt"

	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// unmark takes _SUCCESS from the results that steps will replace part by part. It refuses to if other parts would stay there.
func (s *shell) unmark(ctx context.Context, steps []step) error {
	isTarget, getsParts := map[storage.Path]bool{}, map[storage.Path]bool{}
	for _, st := range steps {
		if result.IsPart(st.source.Info) {
			isTarget[st.target.path], getsParts[st.target.path.Dir()] = true, true
		}
	}
	var marks []place
	for _, st := range steps {
		if !st.isSuccess() || !getsParts[st.target.path.Dir()] {
			continue
		}
		if err := s.checkReplaced(ctx, st.target, isTarget); err != nil {
			return err
		}
		marks = append(marks, st.target)
	}
	for _, mark := range marks {
		if err := driver.IgnoreMissing(mark.files.Remove(ctx, mark.path)); err != nil {
			return err
		}
	}
	return nil
}

// checkReplaced refuses a _SUCCESS that may not be replaced, or that would stand beside parts that are not.
func (s *shell) checkReplaced(ctx context.Context, mark place, isTarget map[storage.Path]bool) error {
	present, err := mark.files.List(ctx, mark.path.Dir())
	if err != nil {
		return driver.IgnoreMissing(err)
	}
	for _, other := range present {
		if result.IsPart(other) && !isTarget[other.Path] {
			return fmt.Errorf("%s is no part of the new result, and would be read as one; remove %s first", other.Path, mark.path.Dir())
		}
	}
	return s.checkFree(ctx, mark)
}
