package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
)

// checkLastPath keeps --overwrite from replacing the last match of a glob such as tbl/dt=*,
// which the shell has expanded before the command could see it.
func (i *invocation) checkLastPath(ctx context.Context) error {
	if !i.Files.Output.Overwrite {
		return nil
	}
	doubtful, err := i.mayEndAGlob(ctx)
	if doubtful {
		last := i.Files.Output.Dir
		return fmt.Errorf("%s is not replaced: like the path before it, it holds parts, so it may be the last match of a glob\n"+
			"To replace it, name it with --output=%s\n%s", last, last, nameTheOutput)
	}
	return err
}

// mayEndAGlob reports whether the output is the last of several paths, and it and the path
// before it look alike.
func (i *invocation) mayEndAGlob(ctx context.Context) (bool, error) {
	if !i.outputIsPositional || len(i.paths) < 2 || i.paths[len(i.paths)-1] == i.paths[len(i.paths)-2] {
		return false, nil
	}
	last, err := i.folderOfParts(ctx, i.paths[len(i.paths)-1])
	if last == nil {
		return false, err
	}
	before, err := i.folderOfParts(ctx, i.paths[len(i.paths)-2])
	if before == nil {
		return false, err
	}
	isOursAfterAnother := last.Description != nil && last.Description.Job == i.Name &&
		before.Description != nil && before.Description.Job != i.Name
	return !isOursAfterAnother, nil
}

// folderOfParts returns nil for anything else.
func (i *invocation) folderOfParts(ctx context.Context, name string) (*result.Stored, error) {
	config := i.Files.Input.Storage
	matches, exact, err := config.Glob(ctx, name)
	if err != nil || !exact || len(matches) == 0 || matches[0].Kind != storage.Folder {
		return nil, err
	}
	stored, err := result.Open(ctx, config, name)
	if errors.Is(err, result.ErrNewerFormat) {
		return stored, nil
	}
	// Spark's parts go on after their number, as in part-00000-8f2a.csv.
	isPart := func(e storage.Info) bool { return result.IsPart(e) || strings.HasPrefix(e.Path.Base(), "part-") }
	if err != nil || !stored.Marked && !slices.ContainsFunc(stored.Parts, isPart) {
		return nil, err
	}
	return stored, nil
}
