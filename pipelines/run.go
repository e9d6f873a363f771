package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/googleapi"
	"google.golang.org/grpc/status"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/partfile"
)

// ErrUnknown means that nothing tells whether a job has succeeded or is still running.
// Its outputs are left as they are.
var ErrUnknown = errors.New("the job's state is not known, so its output is left as it is")

// Run runs the pipeline and fills in the totals of its jobs. Its error is the cause, without
// the runner's account of where that arose, and works with [errors.Is].
//
// What decides is whether the outputs have been committed, whatever the runner says.
func (p *Pipeline) Run(ctx context.Context) error {
	for _, job := range p.jobs {
		if !job.written {
			return fault.Params("the output %s has been claimed, but pipelines.Job.Write was not called", cmp.Or(job.Dir(), partfile.Stdout))
		}
	}
	if err := p.storeLongLists(ctx); err != nil {
		return err
	}
	runErr := p.runner.execute(ctx, p.beam)
	if p.runner.Async {
		return p.afterSubmission(ctx, runErr)
	}
	if runErr != nil && len(p.jobs) == 0 {
		return p.explain(ctx, runErr)
	}
	err := p.confirm(ctx)
	if errors.Is(err, partfile.ErrNotCommitted) && ctx.Err() == nil && p.lostSight(runErr) {
		err = p.follow(ctx, runErr)
		if errors.Is(err, partfile.ErrNotCommitted) {
			runErr = fmt.Errorf("job %s failed or was cancelled", p.runner.Watcher.JobID())
		}
	}
	switch {
	case err == nil && !p.ownTransformFailed(runErr):
		return nil
	case errors.Is(err, ErrUnknown) && (runErr == nil || p.lostSight(runErr)):
		p.mayBeRunning = true
		return err
	}
	for _, job := range p.jobs {
		job.output.Revoke()
	}
	if runErr == nil {
		return err
	}
	return p.explain(ctx, runErr)
}

// ownTransformFailed reports whether a branch that leads to no output may have failed. The
// outputs then fail together with it, even if they are complete.
func (p *Pipeline) ownTransformFailed(runErr error) bool {
	return runErr != nil && p.scopeUsed && !p.lostSight(runErr)
}

func (p *Pipeline) afterSubmission(ctx context.Context, runErr error) error {
	switch {
	case runErr == nil && p.runner.Watcher != nil && p.runner.Watcher.JobID() == "":
		// Beam takes a job of the same name that is running for this one.
		return fmt.Errorf("no job was submitted, perhaps because one of that name is running: %w", partfile.ErrNotCommitted)
	case runErr == nil:
		p.mayBeRunning = true
		return nil
	case ctx.Err() == nil && p.lostSight(runErr):
		p.mayBeRunning = true
		return fmt.Errorf("%w: %w", ErrUnknown, RunnerError{runErr})
	}
	return p.explain(ctx, runErr)
}

// confirm returns nil if every output has been committed, and [ErrUnknown] if storage does
// not tell. All may be written by now, so an interrupt is no reason not to look.
func (p *Pipeline) confirm(ctx context.Context) (unknown error) {
	ctx = context.WithoutCancel(ctx)
	for _, job := range p.jobs {
		var err error
		for range 3 {
			if job.Totals, err = job.output.Confirm(ctx); err == nil || isVerdict(err) {
				break
			}
		}
		if isVerdict(err) {
			return err
		}
		if err != nil {
			unknown = fmt.Errorf("%w: %w", ErrUnknown, err)
		}
	}
	return unknown
}

func isVerdict(err error) bool {
	return errors.Is(err, partfile.ErrNotCommitted) || errors.Is(err, partfile.ErrTakenOver) || errors.Is(err, fault.ErrParams)
}

// follow waits for a job that Beam has lost sight of, and returns what confirm then does.
func (p *Pipeline) follow(ctx context.Context, runErr error) error {
	watcher := p.runner.Watcher
	if watcher == nil || watcher.JobID() == "" {
		return fmt.Errorf("%w: %w", ErrUnknown, RunnerError{runErr})
	}
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		ended, watchErr := watcher.HasEnded(ctx)
		err := p.confirm(ctx)
		switch {
		case ended, ctx.Err() != nil, !errors.Is(err, partfile.ErrNotCommitted):
			return err
		case watchErr != nil:
			return fmt.Errorf("%w: %w", ErrUnknown, watchErr)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

var (
	// What Beam says when a service has reported that a job failed.
	jobFailed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[Jj]ob \S+ failed`) })
	// What it says when a call about a job that may exist has failed. It repeats none.
	callFailed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`failed to (get job|get metrics|submit job)`) })
)

// lostSight reports whether an error of the runner leaves open what has become of the job.
func (p *Pipeline) lostSight(runErr error) bool {
	if runErr == nil || !p.runner.Remote || fault.Cause(runErr) != nil || jobFailed().MatchString(runErr.Error()) {
		return false
	}
	// Beam passes these on bare: Dataflow's from creating the job, and gRPC's from watching it.
	switch bare := runErr.(type) { //nolint:errorlint // wrapped, they are from before the job existed
	case *googleapi.Error:
		return bare.Code >= http.StatusInternalServerError
	case *url.Error:
		dial, _ := errors.AsType[*net.OpError](bare)
		return (dial == nil || dial.Op != "dial") && !strings.Contains(bare.Error(), "oauth2")
	case interface{ GRPCStatus() *status.Status }:
		return true
	}
	return callFailed().MatchString(runErr.Error())
}

func (p *Pipeline) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, job := range p.jobs {
		// Losing the claim shows up as any kind of missing file.
		if err := job.output.Check(ctx); errors.Is(err, partfile.ErrTakenOver) {
			return err
		}
	}
	if p.runner.Watcher != nil && fault.Cause(err) == nil {
		if told := p.runner.Watcher.Cause(ctx); told != nil {
			err = fmt.Errorf("%s: %w", err.Error(), told)
		}
	}
	cause := fault.Cause(err)
	if cause == nil {
		return RunnerError{err}
	}
	if p.localPath != "" && (errors.Is(cause, fs.ErrNotExist) || errors.Is(cause, fs.ErrPermission)) {
		return fmt.Errorf("%w\nA worker may be unable to see a local path such as %s. Use hdfs://, gs:// or s3://, or a folder that all workers share", cause, p.localPath)
	}
	return cause
}
