package dfs

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/beamtally/beamtally/internal/text/stdout"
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
	if err == nil && !exists && !storage.TraitsOf(dir.files).Flat {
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
		case e.Path.IsRoot():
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
		if err := e.remove(ctx); err != nil {
			return err
		}
		return stdout.Print("Deleted " + stdout.Escape(string(e.Path)) + "\n")
	})
}

func (e entry) remove(ctx context.Context) error {
	if e.Kind != storage.Folder || e.Link {
		return e.files.Remove(ctx, e.Path)
	}
	return e.files.RemoveAll(ctx, e.folderPath())
}
