package dfs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/beamtally/beamtally/internal/text/stdout"
	"github.com/beamtally/beamtally/io/storage"
)

// trash moves e to where Hadoop would, unless the trash is off or already holds it.
func (s *shell) trash(ctx context.Context, e entry) (bool, error) {
	interval, err := s.config.TrashInterval(ctx, e.Path)
	if interval <= 0 || err != nil {
		return false, err
	}
	home, err := s.config.Home(e.Path)
	bin := home.Join(".Trash")
	switch {
	case err != nil || bin.Contains(e.Path):
		return false, err
	case e.Path.Contains(bin):
		return false, fmt.Errorf("%s holds the trash", e.Path)
	}
	if err := e.checkRemovable(ctx, home.Base()); err != nil {
		return false, err
	}
	if _, err := storage.MkdirAll(ctx, e.files, home); err != nil {
		return false, err
	}
	if err := e.files.Mkdir(ctx, bin, private); err != nil {
		return false, err
	}
	target := bin.Join("Current" + e.Path.InOrigin())
	if _, err := storage.MkdirAll(ctx, e.files, target.Dir()); err != nil {
		return false, err
	}
	if taken, err := storage.Exists(ctx, e.files, target); err != nil {
		return false, err
	} else if taken {
		target += storage.Path(fmt.Sprint(time.Now().UnixMilli()))
	}
	if err := e.files.Rename(ctx, e.Info, target); err != nil {
		return false, err
	}
	return true, stdout.Print(stdout.Escape(fmt.Sprintf("Moved %s to the trash at %s\n", e.Path, target)))
}

// checkRemovable refuses a folder that holds what user may not remove. The trash is emptied
// with all rights, so a move there must need those of a delete. Hadoop has the NameNode check
// that, with an option of the move that our client lacks.
func (e entry) checkRemovable(ctx context.Context, user string) error {
	if e.Kind != storage.Folder {
		return nil
	}
	children, err := e.children(ctx)
	if err != nil || len(children) == 0 {
		return err
	}
	// Only the NameNode knows the user's groups, so it is asked for an equal right.
	if e.Owner != user || e.Mode&private != private {
		trial := e.Path.Join("." + rand.Text())
		if err := e.files.Mkdir(ctx, trial, private); err != nil {
			return fmt.Errorf("cannot remove what %s holds: %w", e.Path, errors.Unwrap(err))
		}
		if err := e.files.Remove(ctx, trial); err != nil {
			return err
		}
	}
	for _, child := range children {
		if err := child.checkRemovable(ctx, user); err != nil {
			return err
		}
	}
	return nil
}
