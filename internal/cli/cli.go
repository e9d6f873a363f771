// Package cli is what the commands wordcount, dedup and datecount share: their
// options and Hadoop's, the runners, and what they say on standard error.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/beamtally/beamtally/internal/command/options"
	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/tally"
)

// A Command is what one job's command does differently from another's.
type Command struct {
	Name string
	// Examples opens the help.
	Examples string
	// Sample is counted when there is no input at all.
	Sample string
	// Keys is what the summary calls the keys.
	Keys string
	// Unmatched returns what it says of lines that lack what was looked for.
	Unmatched func() string
	// Flags declares the job's own options.
	Flags func(*options.Set)
	// Params is what they fill in.
	Params interface{ Validate() error }
	// Add adds the job to a pipeline.
	Add func(context.Context, *pipelines.Pipeline, Settings) (*pipelines.Job, error)
}

// Settings is what the options that all jobs share have asked for.
type Settings struct {
	Files pipelines.Files
	Tally tally.Params
	// HadoopCompat asks for Hadoop's bytes, even where that damages data.
	HadoopCompat bool
}

// Main runs the command with the process's arguments and returns its exit status.
func (c Command) Main() int {
	run := &invocation{Command: c, start: time.Now()}
	parseErr := run.parse(os.Args[1:])
	if parseErr == nil {
		initBeam()
	}
	return terminal.Run(c.Name, func(ctx context.Context) error {
		if parseErr != nil {
			return parseErr
		}
		if text := run.information(); text != "" {
			return terminal.Print(text)
		}
		if err := run.settle(); err != nil {
			return err
		}
		return run.execute(ctx)
	})
}

func (i *invocation) execute(ctx context.Context) (err error) {
	i.Tally.Memory = limitMemory(i.Tally.Memory)
	runner, err := newRunner(i.verbose)
	if err != nil {
		return err
	}
	defer runner.close()
	p := pipelines.New(runner.Runner)
	closePipeline := func() {
		// What is left over does not change the result, or the reason for failing.
		if err := p.Close(ctx); err != nil {
			i.warn(err.Error())
		}
	}
	defer closePipeline()
	job, err := i.Add(ctx, p, i.Settings)
	if err != nil {
		return i.explain(err)
	}
	if err := runner.prepare(ctx); err != nil {
		return err
	}
	i.warnOfRepeats(job.Input.Repeated)

	stopProgress := i.showProgress(job, runner.Runner)
	err = runner.run(ctx, p)
	stopProgress()
	switch {
	case runner.dryRun() && errors.Is(err, partfile.ErrNotCommitted):
		i.inform("dry run: nothing was submitted; --verbose shows the job")
	case err != nil:
		return i.explain(err)
	case runner.Async:
		i.inform(fmt.Sprintf("submitted job %s; the result is complete when %s exists", runner.jobID(), job.Dir().Join("_SUCCESS")))
	default:
		closePipeline()
		return i.summarize(job)
	}
	return nil
}

// limitMemory has the garbage collector hold the process to its budget, and
// otherwise run seldom: nearly all memory is in a few large arrays. It returns what
// is left for the job beside Beam, the runtime and uncollected garbage.
func limitMemory(budget int64) int64 {
	const overhead = 10 << 20
	debug.SetMemoryLimit(cmp.Or(budget, engine.DefaultMemory()))
	// There is nothing to collect while the tables grow, so the first cycle waits for
	// a heap of 256 MB. The cleanup runs when it has come.
	const untilGrown, afterwards = 6400, 100
	debug.SetGCPercent(untilGrown)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, afterwards)
	left := max(budget-overhead, 0) // the default is for each worker to find out
	// Each processor has caches of its own, also one that the budget leaves idle.
	if busy := (engine.Config{Memory: left}).Workers() + 1; busy < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(busy)
	}
	return left
}

// explain adds the fix to errors whose fix is an option.
func (i *invocation) explain(err error) error {
	if failure, ok := errors.AsType[pipelines.RunnerError](err); ok {
		if i.verbose {
			return failure.Full
		}
		return fmt.Errorf("%w\n--verbose shows the runner's log", err)
	}
	if !errors.Is(err, partfile.ErrExists) {
		return err
	}
	fix := "Name a new folder, or add --overwrite to replace an earlier job's result."
	if errors.Is(err, partfile.ErrIsFile) {
		fix = "Name a new folder."
	}
	if i.outputIsPositional && !errors.Is(err, pipelines.ErrRejects) {
		fix += "\nIf the last path is an input too, name the output with --output=DIR, or print it with --output=-."
	}
	return fmt.Errorf("%w\n%s", err, fix)
}
