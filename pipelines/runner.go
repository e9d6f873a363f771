package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // the default, since it needs no servers
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"  // Beam's own local runner

	"github.com/beamtally/beamtally/fault"
)

// Runner says where a pipeline runs. Other than for direct and prism, its package must be
// imported. It is set up by Beam's own flags.
type Runner struct {
	// Name is as for beam.Run. The default is "direct".
	Name string
	// Remote is set unless the workers are goroutines of this process. It need only be given
	// for a prism that runs elsewhere.
	Remote bool
	// Async says that beam.Run will return once the job is submitted, as it does
	// under Beam's --async. Each job then cleans up by itself if it succeeds.
	Async bool
	// Watcher, if set, lets Run go on waiting when Beam has lost sight of a remote job.
	Watcher Watcher
}

// A Watcher asks a service about the job that has been submitted to it.
type Watcher interface {
	// JobID returns "" unless a job is known to have been submitted.
	JobID() string
	// HasEnded returns an error only after it has tried for long enough.
	HasEnded(context.Context) (bool, error)
	// Cause returns what the service tells of a job's failure, where the runner does not, or else nil.
	Cause(context.Context) error
}

func (r Runner) settled() Runner {
	r.Name = cmp.Or(r.Name, "direct")
	r.Remote = r.Remote || !r.is("direct") && !r.is("prism")
	return r
}

func (r Runner) is(name string) bool {
	return strings.TrimSuffix(strings.ToLower(r.Name), "runner") == name
}

// stopPatience is how long an interrupted job gets to stop. A read from a pipe or a silent
// server cannot be cancelled.
const stopPatience = 2 * time.Second

// execute is beam.Run, but it never ends the process, and returns soon after ctx ends.
func (r Runner) execute(ctx context.Context, p *beam.Pipeline) error {
	if r.Name != "direct" {
		registerIfUnknown(r.Name)
	}
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("%v", cause)
			}
		}()
		_, err := beam.Run(ctx, r.Name, p)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(stopPatience):
		return context.Cause(ctx)
	}
}

// probed holds the names that registerIfUnknown has tried.
var probed sync.Map

// registerIfUnknown gives an unknown name a runner that fails. Beam would end the process,
// and tells whether it knows a name only by refusing to register it again.
func registerIfUnknown(name string) {
	once, _ := probed.LoadOrStore(name, &sync.Once{})
	once.(*sync.Once).Do(func() {
		defer func() { _ = recover() }()
		beam.RegisterRunner(name, func(context.Context, *beam.Pipeline) (beam.PipelineResult, error) {
			return nil, fault.Mark(fault.Params("pipelines.Runner.Name %q is unknown; import the runner's package", name))
		})
	})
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
