package dfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/internal/command/progress"
	"github.com/beamtally/beamtally/io/storage"
)

const parallelFiles = 8

func (s *shell) put(ctx context.Context, operands []string) error {
	return s.transfer(ctx, s.config.Local(), s.config, operands, s.copyAll)
}

func (s *shell) get(ctx context.Context, operands []string) error {
	return s.transfer(ctx, s.config, s.config.Local(), operands, s.copyAll)
}

func (s *shell) copy(ctx context.Context, operands []string) error {
	return s.transfer(ctx, s.config, s.config, operands, s.copyAll)
}

func (s *shell) move(ctx context.Context, operands []string) error {
	return s.transfer(ctx, s.config, s.config, operands, s.moveAll)
}

// resolveTransfer takes the last operand as the target, or else the working folder.
func resolveTransfer(ctx context.Context, from, to storage.Config, operands []string) (sources []entry, target place, err error) {
	if len(operands) == 1 {
		operands = append(operands, ".")
	}
	last := len(operands) - 1
	for _, pattern := range operands[:last] {
		found, err := expand(ctx, from, pattern)
		if err != nil {
			return nil, place{}, err
		}
		sources = append(sources, found...)
	}
	target, err = locate(to, operands[last])
	return sources, target, err
}

// A step is one entry and where it goes.
type step struct {
	source entry
	target place
}

func (s *shell) transfer(ctx context.Context, from, to storage.Config, operands []string, do func(context.Context, []step) error) error {
	sources, target, err := resolveTransfer(ctx, from, to, operands)
	if err != nil {
		return err
	}
	info, err := target.files.Stat(ctx, target.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Cloud Storage has no empty folders, so there the spelling has to tell.
	meantAsFolder := len(sources) > 1 || len(operands) == 1 || isSpelledAsFolder(operands[len(operands)-1])
	intoFolder := err == nil && info.Kind == storage.Folder || err != nil && meantAsFolder && !target.path.HasFolders()
	if meantAsFolder && !intoFolder {
		return fmt.Errorf("%s is not an existing folder; make it with -mkdir -p", target.path)
	}
	steps := make([]step, len(sources))
	for i, source := range sources {
		if steps[i] = (step{source, target}); intoFolder {
			steps[i].target = target.join(source.Path.Base())
		}
		switch destination := steps[i].target.path; {
		case intoFolder && source.Path == storage.Stdin:
			return fmt.Errorf("%s is a folder; standard input needs the name of a file", target.path)
		case source.Path.Contains(destination):
			return fmt.Errorf("cannot put %s onto or into itself", source.Path)
		}
	}
	if err := checkDistinct(steps); err != nil {
		return err
	}
	if _, err := storage.MkdirAll(ctx, target.files, steps[0].target.path.Dir()); err != nil {
		return err
	}
	return do(ctx, steps)
}

func isSpelledAsFolder(name string) bool {
	return name == "." || name != "" && name[len(name)-1] == '/'
}

func checkDistinct(steps []step) error {
	sourceOf := map[storage.Path]storage.Path{}
	for _, st := range steps {
		if other, taken := sourceOf[st.target.path]; taken {
			return fmt.Errorf("%s and %s would both become %s", other, st.source.Path, st.target.path)
		}
		sourceOf[st.target.path] = st.source.Path
	}
	return nil
}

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
	files, err := expandFolders(ctx, steps, nil)
	if err != nil {
		return err
	}
	sources := make([]entry, len(files))
	for i, file := range files {
		sources[i] = file.source
	}
	defer showProgress(totalSize(sources))()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFiles)
	for _, file := range files {
		group.Go(func() error { return s.copyFile(ctx, file) })
	}
	return group.Wait()
}

// expandFolders makes the target's folders, and returns a step for each file.
func expandFolders(ctx context.Context, steps []step, ancestors []storage.Path) (files []step, err error) {
	for _, st := range steps {
		if st.source.Kind != storage.Folder {
			files = append(files, st)
			continue
		}
		if err := st.source.CheckLoop(ancestors); err != nil {
			return nil, err
		}
		children, err := st.source.children(ctx)
		if err != nil {
			return nil, err
		}
		if _, err := storage.MkdirAll(ctx, st.target.files, st.target.path); err != nil {
			return nil, err
		}
		inner := make([]step, len(children))
		for i, child := range children {
			// An object's name can hold anything, and must not lead out of the target.
			name := child.Path.Base()
			if child.Path != st.source.Path.Join(name) || name == "." || name == ".." {
				return nil, fmt.Errorf("%s is not a name that a file can have", child.Path)
			}
			if child.Kind == storage.Pipe {
				return nil, fmt.Errorf("%s is not a file or folder", child.Path)
			}
			inner[i] = step{child, st.target.join(name)}
		}
		if inner, err = expandFolders(ctx, inner, append(ancestors, st.source.Path)); err != nil {
			return nil, err
		}
		files = append(files, inner...)
	}
	return files, nil
}

func (s *shell) copyFile(ctx context.Context, st step) error {
	fill := func(w io.Writer) error { return st.source.writeTo(ctx, w, false) }
	if st.source.Kind != storage.Pipe || !st.target.path.RepeatsWrites() {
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

func (s *shell) moveAll(ctx context.Context, steps []step) error {
	for _, st := range steps {
		if st.source.Kind == storage.Pipe {
			return fmt.Errorf("%s is not a file or folder", st.source.Path)
		}
		if err := s.checkFree(ctx, st.target); err != nil {
			return err
		}
		if st.source.Path.Origin() == st.target.path.Origin() {
			if err := st.source.files.Rename(ctx, st.source.Info, st.target.path); err == nil {
				continue
			} else if !errors.Is(err, syscall.EXDEV) {
				return err
			}
		}
		if err := s.copyAll(ctx, []step{st}); err != nil {
			return err
		}
		if err := st.source.files.RemoveAll(ctx, st.source.Path); err != nil {
			return err
		}
	}
	return nil
}

// optionsFor says how to write a file with the content of sources.
func optionsFor(sources ...entry) storage.WriteOptions {
	const others = 0o077
	options := storage.WriteOptions{SizeHint: totalSize(sources)}
	for _, source := range sources {
		// Objects and pipes have no permissions of their own.
		options.Private = options.Private || source.Kind == storage.File && source.Path.HasFolders() && source.Mode&others == 0
	}
	return options
}

func totalSize(files []entry) (size int64) {
	for _, file := range files {
		size += file.Size
	}
	return size
}

func showProgress(total int64) (stop func()) {
	before := progress.Read.Load()
	return progress.Show(func(elapsed time.Duration) string {
		return progress.Transfer("copied", progress.Read.Load()-before, total, elapsed)
	})
}
