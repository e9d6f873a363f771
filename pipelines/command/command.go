// Package command makes a job into a command like wordcount: with the same options and
// Hadoop's, every runner, progress, a summary, and messages that name flags.
//
//	func main() { os.Exit(command.For(agents{}).Main()) }
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/beamtally/beamtally/internal/command/heap"
	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/internal/text/stdout"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/pipelines/command/options"
	"github.com/beamtally/beamtally/transforms/tally"
)

// A Command is what one job's command does differently from another's. Only Name and Add
// are needed.
type Command struct {
	Name string
	// Examples opens the help.
	Examples string
	// Sample is counted for someone who tries the command without any input.
	Sample string
	// Keys is what the summary calls a key. The default is "key".
	Keys string
	// Removes has the summary say how many records are not in the result.
	Removes bool
	// Flags declares the job's own options.
	Flags func(*options.Set)
	// Validate checks what they have filled in.
	Validate func() error
	// FlagOf gives the flag that messages name in place of a field, such as "--top" for
	// "words.Params.Top".
	FlagOf map[string]string
	// Add adds the job to a pipeline.
	Add func(context.Context, *pipelines.Pipeline, Settings) (*pipelines.Job, error)
}

// For returns the command that writes a job's keys with their counts. If the job is a pointer,
// the command's Flags may fill in its fields.
func For(job tally.Job) Command {
	return Command{
		Name: cmp.Or(job.Schema().Name, filepath.Base(os.Args[0])),
		Validate: func() error {
			_, err := job.NewMapper()
			return err
		},
		Add: func(ctx context.Context, p *pipelines.Pipeline, settings Settings) (*pipelines.Job, error) {
			return p.Add(ctx, settings.Files, job, settings.Tally)
		},
	}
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
	heap.DropBallast()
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
			return stdout.Print(text)
		}
		err := run.settle(ctx)
		if err == nil {
			err = run.execute(ctx)
		}
		return run.explain(ctx, err)
	})
}

func (i *invocation) execute(ctx context.Context) (err error) {
	i.Tally.Memory = limitMemory(i.Tally.Memory)
	runner, err := newRunner(i.verbose)
	if err != nil {
		return err
	}
	defer runner.close()
	if runner.Remote && !runner.Async {
		runner.log.submitted = func(id string) { i.inform("submitted job " + id + runner.linkTo(id)) }
	}
	if err := runner.checkNameIsFree(ctx); err != nil {
		return err
	}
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
		return err
	}
	if err := runner.prepare(ctx); err != nil {
		return err
	}
	i.warnOfInput(job.Input)

	progress, stopProgress := i.showProgress(job, runner.Runner)
	err = runner.advise(ctx, p.Run(meter.With(ctx, progress)))
	stopProgress()
	switch {
	case runner.dryRun() && errors.Is(err, partfile.ErrNotCommitted):
		i.inform("dry run: nothing was submitted; --verbose shows the job")
	case err != nil:
		return err
	case runner.Async:
		i.inform(fmt.Sprintf("submitted job %s; the result is complete when %s exists", runner.JobID(), job.Dir().Join(result.Success)))
	case !job.ReaderLeft():
		closePipeline()
		return i.summarize(job)
	}
	return nil
}

// limitMemory has the garbage collector hold the process to its budget, and
// otherwise run seldom: nearly all memory is in a few large arrays. It returns what
// is left for the job beside Beam, the runtime and uncollected garbage.
func limitMemory(budget int64) int64 {
	// The program's own pages are resident too, though the collector does not see them.
	const program, overhead = 14 << 20, 10 << 20
	debug.SetMemoryLimit(cmp.Or(budget, engine.DefaultMemory()) - program)
	// There is nothing to collect while the tables grow, so the first cycle waits for
	// a heap of about 256 MB, 33 times the ballast. The cleanup runs when it has come.
	const untilGrown, afterwards = 3200, 100
	debug.SetGCPercent(untilGrown)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, afterwards)
	if budget > 0 {
		releaseProgramPages()
	}
	left := max(budget-program-overhead, 0) // the default is for each worker to find out
	// Each processor has caches of its own, also one that the budget leaves idle.
	if busy := (engine.Config{Memory: left}).Workers() + 1; busy < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(busy)
	}
	return left
}
