package dfs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/storage"
)

func (s *shell) getMerge(ctx context.Context, operands []string) error {
	sources, target, err := resolveTransfer(ctx, s.config, s.config.Local(), operands)
	if err != nil {
		return err
	}
	files, err := filesIn(ctx, sources)
	if err != nil {
		return err
	}
	var paths []storage.Path
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	if err := s.checkJoinable(paths); err != nil {
		return err
	}
	if _, err := storage.MkdirAll(ctx, target.files, target.path.Dir()); err != nil {
		return err
	}
	if err := s.checkFree(ctx, target); err != nil {
		return err
	}
	if within, err := s.config.FindWithin(ctx, target.path, paths...); within != "" || err != nil {
		return cmp.Or(err, fmt.Errorf("cannot merge %s into itself", target.path))
	}
	options := optionsFor(files...)
	ctx, stop := showProgress(ctx, options.SizeHint)
	defer stop()
	return s.write(ctx, target, options, func(w io.Writer) error {
		for _, file := range files {
			err := file.writeTo(ctx, w, false)
			if err == nil && s.has("-nl") {
				_, err = io.WriteString(w, "\n")
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// filesIn returns the sources that are files, and those that a job would read in the folders.
func filesIn(ctx context.Context, sources []entry) (files []entry, err error) {
	for _, source := range sources {
		found := []entry{source}
		if source.Kind == storage.Folder {
			if found, err = source.children(ctx); err != nil {
				return nil, err
			}
			found = slices.DeleteFunc(found, func(e entry) bool { return e.Path.IsHidden() })
		}
		for _, file := range found {
			if file.Kind == storage.Folder {
				return nil, fmt.Errorf("%s is a folder within a folder; name what is to be merged with a glob, such as '%s'", file.Path, source.Path.Join("[!_.]*"))
			}
			if file.Info, err = storage.Pin(ctx, file.files, file.Info); err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// checkJoinable refuses a merge that no program could read.
func (s *shell) checkJoinable(paths []storage.Path) error {
	for _, path := range paths {
		isParquet := strings.HasSuffix(strings.ToLower(string(path)), ".parquet")
		switch {
		case isParquet && len(paths) > 1:
			return fmt.Errorf("%s is Parquet, which cannot be joined to other files; download them with -get", path)
		case s.has("-nl") && (isParquet || codec.ForFile(string(path)) != codec.None):
			return fmt.Errorf("%s is not plain text, so -nl would damage it", path)
		}
	}
	return nil
}
