package dfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/io/storage"
)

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
	if operands[last] == "-" {
		return nil, place{}, terminal.Usagef("the target cannot be -; print with -cat")
	}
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
	intoFolder := err == nil && info.Kind == storage.Folder || err != nil && meantAsFolder && storage.TraitsOf(target.files).Flat
	if meantAsFolder && !intoFolder {
		return fmt.Errorf("%s is not an existing folder; make it with -mkdir -p", target.path)
	}
	steps := make([]step, len(sources))
	for i, source := range sources {
		steps[i] = step{source, target}
		if intoFolder && source.Path == storage.Stdin {
			return fmt.Errorf("%s is a folder; standard input needs the name of a file", target.path)
		}
		if intoFolder {
			if steps[i].target, err = target.child(source.Path.Base()); err != nil {
				return err
			}
		}
		if within, err := to.FindWithin(ctx, source.Path, steps[i].target.path); within != "" || err != nil {
			return cmp.Or(err, fmt.Errorf("cannot put %s onto or into itself", source.Path))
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
