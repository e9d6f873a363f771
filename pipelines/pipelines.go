// Package pipelines runs whole jobs: list the input, claim the output, count, write
// and commit. The commands are thin layers over it.
//
//	p := pipelines.New(pipelines.Runner{Name: "direct"})
//	defer p.Close(ctx)
//	job, err := p.WordCount(ctx, files, words.Params{})
//	err = p.Run(ctx)
//
// [Pipeline.Add] takes a job of one's own. [Pipeline.Read] and [Pipeline.Output] are its two
// ends, for any transforms between them.
//
// A pipeline may have several outputs. Run succeeds only if all of them have been written;
// otherwise Close puts every one back as it was.
package pipelines

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/textfile"
)

// A Pipeline is a Beam pipeline and the outputs that it has claimed.
type Pipeline struct {
	runner Runner
	beam   *beam.Pipeline
	inputs []*textfile.Input
	// alsoRead holds the other files that no output may replace.
	alsoRead []storage.Path
	jobs     []*Job
	// localPath is one that remote workers will need, if any.
	localPath storage.Path
	// mayBeRunning is set if the outputs must be left to a remote job.
	mayBeRunning bool
	// scopeUsed is set if the pipeline may have transforms that lead to no output.
	scopeUsed bool
}

// New returns a pipeline without jobs. The caller must Close it.
func New(runner Runner) *Pipeline {
	return &Pipeline{runner: runner.settled(), beam: beam.NewPipeline()}
}

// Scope returns the root scope, for transforms of one's own.
func (p *Pipeline) Scope() beam.Scope {
	p.scopeUsed = true
	return p.beam.Root()
}

// Close removes temporary files and, unless Run succeeded, all that the jobs made. After
// [ErrUnknown], and once an Async job has been submitted, it leaves everything.
func (p *Pipeline) Close(ctx context.Context) (err error) {
	if p.mayBeRunning {
		return nil
	}
	// Backwards, because a later output may lie in a folder that an earlier made.
	for _, job := range slices.Backward(p.jobs) {
		err = errors.Join(err, job.output.Close(ctx))
	}
	p.jobs = nil
	return err
}
