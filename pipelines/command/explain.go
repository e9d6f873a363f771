package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/pipelines"
)

// sharedFlags gives the flag for each field that the messages of the library name.
var sharedFlags = map[string]string{
	"textfile.Params.Recursive": "--recursive", "textfile.Params.Encoding": "--encoding", "textfile.Params.MaxLine": "--max-line",
	"textfile.Params.MaxFiles": "--memory", "partfile.Params.Scratch": "--scratch", "tally.Params.Parts": "--reducers",
	"textfile.Params.Format": "--input-format", "textfile.Params.Delimiter": "--delimiter", "textfile.Params.Quoting": "--quoting",
	"textfile.Params.Header": "--header", "textfile.Params.Where": "--where", "partfile.Params.Format": "--format", "pipelines.Files.Add": "--add",
	pipelines.ErrRejects.Error(): "--rejects", pipelines.ErrRemoved.Error(): "--removed", "pipelines.Files.Except": "--except",
}

// explain words an error for the command line, and adds the fix where that is an option.
func (i *invocation) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[pipelines.RunnerError](err); ok {
		if i.verbose {
			return fmt.Errorf("%w\n%w", err, failure.Full)
		}
		return fmt.Errorf("%w\n--verbose shows the runner's log", err)
	}
	if errors.Is(err, partfile.ErrExists) {
		err = fmt.Errorf("%w\n%s", err, i.fixForExisting(ctx, err))
	}
	flags := maps.Clone(sharedFlags)
	maps.Copy(flags, i.FlagOf)
	var pairs []string
	// Backwards, so that a name comes before any that it starts with.
	for _, field := range slices.Backward(slices.Sorted(maps.Keys(flags))) {
		pairs = append(pairs, field, flags[field])
	}
	return reworded{err, strings.NewReplacer(pairs...).Replace(err.Error())}
}

type reworded struct {
	cause   error
	message string
}

func (r reworded) Error() string { return r.message }
func (r reworded) Unwrap() error { return r.cause }

const nameTheOutput = "If the last path is an input too, name the output with --output=DIR, or print it with --output=-."

func (i *invocation) fixForExisting(ctx context.Context, err error) string {
	fix := "Name a new folder, or add --overwrite to replace an earlier job's result."
	if errors.Is(err, partfile.ErrIsFile) {
		fix = "Name a new folder."
	}
	if !i.outputIsPositional || errors.Is(err, pipelines.ErrRejects) || errors.Is(err, pipelines.ErrRemoved) {
		return fix
	}
	if doubtful, _ := i.mayEndAGlob(ctx); doubtful {
		return nameTheOutput
	}
	return fix + "\n" + nameTheOutput
}
