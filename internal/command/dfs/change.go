package dfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/io/storage"
)

func (s *shell) mkdir(ctx context.Context, names []string) (failures error) {
	for _, name := range names {
		dir, err := locate(s.config, name)
		if err == nil && !s.has("-p") {
			err = checkNewFolder(ctx, dir)
		}
		if err == nil {
			_, err = storage.MkdirAll(ctx, dir.files, dir.path)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func checkNewFolder(ctx context.Context, dir place) error {
	if exists, err := storage.Exists(ctx, dir.files, dir.path); err != nil {
		return err
	} else if exists {
		return fmt.Errorf("%s already exists", dir.path)
	}
	exists, err := storage.Exists(ctx, dir.files, dir.path.Dir())
	if err == nil && !exists && dir.path.HasFolders() {
		return fmt.Errorf("%s does not exist; add -p to make it too", dir.path.Dir())
	}
	return err
}

func (s *shell) remove(ctx context.Context, patterns []string) error {
	for _, pattern := range patterns {
		if last := path.Base(pattern); last == "." || last == ".." {
			return fmt.Errorf("%q is not removed; name the folder itself", pattern)
		}
	}
	return s.each(ctx, patterns, func(e entry) error {
		switch {
		case e.Path == e.Path.Dir():
			return fmt.Errorf("%s is a root, which is never removed", e.Path)
		case e.Kind == storage.Folder && !e.Link && !s.has("-r"):
			return fmt.Errorf("%s is a folder; add -r to remove it", e.Path)
		}
		if !s.has("-skipTrash") {
			if trashed, err := s.trash(ctx, e); err != nil {
				return fmt.Errorf("%w\nIt was not moved to the trash; -skipTrash removes it for good", err)
			} else if trashed {
				return nil
			}
		}
		if err := e.files.RemoveAll(ctx, e.Path); err != nil {
			return err
		}
		return terminal.Print("Deleted " + terminal.Escape(string(e.Path)) + "\n")
	})
}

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
	if _, err := storage.MkdirAll(ctx, e.files, home); err != nil {
		return false, err
	}
	const private fs.FileMode = 0o700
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
	return true, terminal.Print(terminal.Escape(fmt.Sprintf("Moved %s to the trash at %s\n", e.Path, target)))
}
