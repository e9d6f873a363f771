package dfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/internal/command/progress"
	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
)

const parallelFiles = 8

// checkFree refuses a target that may not be replaced by a file.
func (s *shell) checkFree(ctx context.Context, target place) error {
	switch info, err := target.files.Stat(ctx, target.path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Kind == storage.Folder || info.Kind == storage.Pipe:
		return fmt.Errorf("%s exists, and is not a plain file", target.path)
	case !s.has("-f"):
		return fmt.Errorf("%s already exists; add -f to replace it", target.path)
	}
	return nil
}

func (s *shell) write(ctx context.Context, target place, options storage.WriteOptions, fill func(io.Writer) error) error {
	if err := s.checkFree(ctx, target); err != nil {
		return err
	}
	return target.files.Write(ctx, target.path, options, func(w io.Writer) error {
		if err := fill(w); err != nil {
			return err
		}
		return s.checkFree(ctx, target) // the copy may have taken hours
	})
}

func (s *shell) copyAll(ctx context.Context, steps []step) error {
	whole, err := s.plan(ctx, steps, false)
	if err != nil {
		return err
	}
	return s.copyFiles(ctx, whole.files)
}

// A tree is the steps for some entries and for all that they hold.
type tree struct {
	// folders has each before those within it.
	folders, files, links []step
	// descriptions are not copied as files, but together with their _SUCCESS.
	descriptions []entry
	// moving takes links as they are, and keeps new folders private until they are full.
	moving bool
}

// plan lists the sources, and makes the folders of the target.
func (s *shell) plan(ctx context.Context, steps []step, moving bool) (*tree, error) {
	whole := &tree{moving: moving}
	for _, st := range steps {
		if err := whole.add(ctx, st, nil); err != nil {
			return nil, err
		}
	}
	for _, folder := range whole.folders {
		var err error
		if moving && folder.source.hasPermissions() {
			err = folder.target.files.Mkdir(ctx, folder.target.path, private)
		} else {
			_, err = storage.MkdirAll(ctx, folder.target.files, folder.target.path)
		}
		if err != nil {
			return nil, err
		}
	}
	return whole, nil
}

func (t *tree) add(ctx context.Context, st step, ancestors []storage.Path) (err error) {
	switch source := st.source; {
	case t.moving && source.Link && !st.target.path.IsLocal():
		return fmt.Errorf("%s is a link, which %s cannot hold; copy it with -cp", source.Path, st.target.path.Origin())
	case t.moving && source.Link:
		t.links = append(t.links, st)
	case source.Kind == storage.Folder:
		return t.addFolder(ctx, st, ancestors)
	case source.Kind == storage.Pipe && ancestors != nil:
		return fmt.Errorf("%s is not a file or folder", source.Path)
	case source.Path.Base() == result.DescriptionFile && ancestors != nil:
		t.descriptions = append(t.descriptions, source)
	default:
		st.source.Info, err = storage.Pin(ctx, source.files, source.Info)
		t.files = append(t.files, st)
	}
	return err
}

func (t *tree) addFolder(ctx context.Context, st step, ancestors []storage.Path) error {
	if err := st.source.CheckLoop(ancestors); err != nil {
		return err
	}
	children, err := st.source.children(ctx)
	if err != nil {
		return err
	}
	t.folders = append(t.folders, st)
	for _, child := range children {
		if child.Path != st.source.Path.Join(child.Path.Base()) {
			return fmt.Errorf("%s is not a name that a file can have", child.Path)
		}
		target, err := st.target.child(child.Path.Base())
		if err == nil {
			err = t.add(ctx, step{child, target}, append(ancestors, st.source.Path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyFiles copies each _SUCCESS last, so that it stands only beside a whole copy.
func (s *shell) copyFiles(ctx context.Context, files []step) error {
	var size int64
	for _, file := range files {
		size += file.source.Size
	}
	ctx, stop := showProgress(ctx, size)
	defer stop()
	if err := s.unmark(ctx, files); err != nil {
		return err
	}
	for _, marks := range []bool{false, true} {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelFiles)
		for _, file := range files {
			if file.isSuccess() == marks {
				group.Go(func() error { return s.copyDescribed(ctx, file) })
			}
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (st step) isSuccess() bool {
	return st.source.Path.Base() == result.Success && st.target.path.Base() == result.Success && st.source.Kind == storage.File
}

func (s *shell) copyDescribed(ctx context.Context, st step) error {
	if err := s.copyFile(ctx, st); err != nil || !st.isSuccess() {
		return err
	}
	return copyDescription(ctx, st)
}

func copyDescription(ctx context.Context, st step) error {
	description, err := result.Attached(ctx, st.source.files, st.source.Path)
	if err != nil {
		return err
	}
	if description == nil {
		return result.Detach(ctx, st.target.files, st.target.path)
	}
	return result.Attach(ctx, st.target.files, st.target.path, description)
}

func (s *shell) copyFile(ctx context.Context, st step) error {
	fill := func(w io.Writer) error { return st.source.writeTo(ctx, w, false) }
	if st.source.Kind != storage.Pipe || !storage.TraitsOf(st.target.files).RepeatsWrites {
		return s.write(ctx, st.target, optionsFor(st.source), fill)
	}
	if err := s.checkFree(ctx, st.target); err != nil {
		return err
	}
	spool, err := storage.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := fill(spool); err != nil {
		return err
	}
	return s.write(ctx, st.target, storage.WriteOptions{SizeHint: spool.Size()}, spool.Replay)
}

// optionsFor says how to write a file with the content of sources.
func optionsFor(sources ...entry) (options storage.WriteOptions) {
	for _, source := range sources {
		options.SizeHint += source.Size
		options.Private = options.Private || source.hasPermissions() && source.Mode&^private == 0
	}
	return options
}

func showProgress(ctx context.Context, total int64) (_ context.Context, stop func()) {
	m := &meter.Meter{}
	return meter.With(ctx, m), progress.Show(func(elapsed time.Duration) string {
		return progress.Transfer("copied", m.Read.Load(), total, elapsed)
	})
}
