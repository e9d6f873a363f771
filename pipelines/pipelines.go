// Package pipelines runs whole jobs: list the input, claim the output, count, write
// and commit. The commands are thin layers over it.
//
//	p := pipelines.New(pipelines.Runner{Name: "direct"})
//	defer p.Close(ctx)
//	job, err := p.WordCount(ctx, files, words.Params{})
//	err = p.Run(ctx)
//
// A pipeline may hold several jobs. Run succeeds only if all of them have written
// their results; otherwise Close puts every output back as it was.
package pipelines

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/storage"
)

// Runner says where a pipeline runs. Its package must be imported, and is set up by
// Beam's own flags.
type Runner struct {
	// Name is as for beam.Run.
	Name string
	// Remote is set unless the workers are goroutines of this process.
	Remote bool
	// Async says that beam.Run will return once the job is submitted, as it does
	// under Beam's --async. Each job then cleans up by itself if it succeeds.
	Async bool
}

func (r Runner) is(name string) bool {
	return strings.TrimSuffix(strings.ToLower(r.Name), "runner") == name
}

// A Pipeline is a Beam pipeline and the outputs that it has claimed.
type Pipeline struct {
	runner  Runner
	beam    *beam.Pipeline
	jobs    []*Job
	outputs []*partfile.Output
	// localPath is one that remote workers will need, if any.
	localPath storage.Path
	submitted bool
}

// New returns a pipeline without jobs. The caller must Close it.
func New(runner Runner) *Pipeline { return &Pipeline{runner: runner, beam: beam.NewPipeline()} }

// Scope returns the root scope, for transforms of one's own.
func (p *Pipeline) Scope() beam.Scope { return p.beam.Root() }

// Run runs the pipeline and fills in the totals of its jobs. Its error is the
// cause, without the runner's account of where that arose.
func (p *Pipeline) Run(ctx context.Context) error {
	if _, err := beam.Run(ctx, p.runner.Name, p.beam); err != nil {
		return p.explain(ctx, err)
	}
	if p.runner.Async {
		p.submitted = true
		return nil
	}
	// All is written now, so a late interrupt is no reason to undo it.
	ctx = context.WithoutCancel(ctx)
	for _, out := range p.outputs {
		totals, err := out.Confirm(ctx)
		if err != nil {
			for _, out := range p.outputs {
				out.Revoke()
			}
			return err
		}
		for _, job := range p.jobs {
			if job.output == out {
				job.Totals = totals
			}
		}
	}
	return nil
}

// A RunnerError is a failure of the runner itself, not of a job's data or files.
type RunnerError struct {
	// Full is the runner's whole account, which may run to pages.
	Full error
}

// Error returns the first line of the innermost cause.
func (e RunnerError) Error() string {
	cause := e.Full
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	line, rest, _ := strings.Cut(strings.TrimSpace(cause.Error()), "\n")
	if strings.HasSuffix(line, ":") {
		next, _, _ := strings.Cut(rest, "\n")
		line += " " + next
	}
	return fmt.Sprintf("the runner failed: %.400s", line)
}

func (e RunnerError) Unwrap() error { return e.Full }

func (p *Pipeline) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, out := range p.outputs {
		// Losing the claim shows up as any kind of missing file.
		if err := out.Check(ctx); errors.Is(err, partfile.ErrTakenOver) {
			return err
		}
	}
	cause := wire.Cause(err)
	if cause == nil {
		return RunnerError{err}
	}
	if message := cause.Error(); p.localPath != "" && (strings.Contains(message, "no such file") || strings.Contains(message, "permission denied")) {
		return fmt.Errorf("%w\nA worker may be unable to see a local path such as %s. Use hdfs:// or gs://, or a folder that all workers share", cause, p.localPath)
	}
	return cause
}

// Close removes temporary files and, unless Run succeeded, all that the jobs made.
func (p *Pipeline) Close(ctx context.Context) (err error) {
	if p.submitted {
		return nil
	}
	// Backwards, because a later output may lie in a folder that an earlier made.
	for i := len(p.outputs) - 1; i >= 0; i-- {
		err = errors.Join(err, p.outputs[i].Close(ctx))
	}
	p.outputs = nil
	return err
}
