package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"
	"github.com/cenkalti/backoff/v5"
	dataflow "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/googleapi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/pipelines"
)

// statusPatience is for how long a service that does not answer is asked again.
const statusPatience = time.Minute

// JobID is that of [pipelines.Watcher].
func (r *runner) JobID() string {
	if id := r.log.jobID.Load(); id != nil {
		return *id
	}
	return ""
}

// HasEnded is that of [pipelines.Watcher].
func (r *runner) HasEnded(ctx context.Context) (bool, error) {
	ask := r.askJobServer
	if r.Name == "dataflow" {
		ask = r.askDataflow
	}
	return backoff.Retry(ctx, func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, statusPatience/4)
		defer cancel()
		return ask(ctx)
	}, backoff.WithMaxElapsedTime(statusPatience))
}

func (r *runner) askJobServer(ctx context.Context) (ended bool, err error) {
	answer, err := jobpb.NewJobServiceClient(r.jobServer).GetState(ctx, &jobpb.GetJobStateRequest{JobId: r.JobID()})
	if status.Code(err) == codes.NotFound { // the server has been restarted
		return false, backoff.Permanent(err)
	}
	ends := []jobpb.JobState_Enum{
		jobpb.JobState_DONE, jobpb.JobState_FAILED, jobpb.JobState_CANCELLED, jobpb.JobState_DRAINED, jobpb.JobState_UPDATED,
	}
	return slices.Contains(ends, answer.GetState()), err
}

func (r *runner) askDataflow(ctx context.Context) (ended bool, err error) {
	client, err := dataflowlib.NewClient(ctx, beamFlag("dataflow_endpoint"))
	if err != nil {
		return false, err
	}
	job, err := client.Projects.Locations.Jobs.Get(beamFlag("project"), beamFlag("region"), r.JobID()).Context(ctx).Do()
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok && refusal.Code < 500 && refusal.Code != http.StatusTooManyRequests {
		return false, backoff.Permanent(err)
	}
	if err != nil {
		return false, err
	}
	return slices.Contains([]string{"DONE", "FAILED", "CANCELLED", "DRAINED", "UPDATED"}, strings.TrimPrefix(job.CurrentState, "JOB_STATE_")), nil
}

func (r *runner) linkTo(id string) string {
	if r.Name != "dataflow" {
		return ""
	}
	return fmt.Sprintf(": https://console.cloud.google.com/dataflow/jobs/%s/%s?project=%s", beamFlag("region"), id, beamFlag("project"))
}

// Cause is that of [pipelines.Watcher]. Of Dataflow, Beam tells only that a job has failed.
func (r *runner) Cause(ctx context.Context) (cause error) {
	if r.Name != "dataflow" || r.JobID() == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, statusPatience/4)
	defer cancel()
	client, err := dataflowlib.NewClient(ctx, beamFlag("dataflow_endpoint"))
	if err != nil {
		return nil // the runner's own error is told then
	}
	// Of our workers' errors, the last has ended the job. Without any, the service's first says most.
	messages := client.Projects.Locations.Jobs.Messages.List(beamFlag("project"), beamFlag("region"), r.JobID()).MinimumImportance("JOB_MESSAGE_ERROR")
	_ = messages.Pages(ctx, func(page *dataflow.ListJobMessagesResponse) error {
		for _, message := range page.JobMessages {
			if told := errors.New(message.MessageText); cause == nil || fault.Cause(told) != nil {
				cause = told
			}
		}
		return nil
	})
	return cause
}

// cancel reports whether the service has agreed to stop the job.
func (r *runner) cancel(ctx context.Context) bool {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), jobServerPatience)
	defer stop()
	if r.jobServer != nil {
		// Flink's job server accepts this, but does not pass it on to a cluster.
		_, _ = jobpb.NewJobServiceClient(r.jobServer).Cancel(ctx, &jobpb.CancelJobRequest{JobId: r.JobID()})
		return false
	}
	client, err := dataflowlib.NewClient(ctx, beamFlag("dataflow_endpoint"))
	if err == nil {
		_, err = client.Projects.Locations.Jobs.Update(beamFlag("project"), beamFlag("region"), r.JobID(), &dataflow.Job{RequestedState: "JOB_STATE_CANCELLED"}).Context(ctx).Do()
	}
	return err == nil
}

// checkNameIsFree comes before the output is claimed. Dataflow refuses a second job of one
// name, but by then --overwrite would have taken the output from the first.
func (r *runner) checkNameIsFree(ctx context.Context) error {
	name := *jobopts.JobName
	if r.Name != "dataflow" || name == "" || r.dryRun() || beamFlag("update") == "true" {
		return nil
	}
	client, err := dataflowlib.NewClient(ctx, beamFlag("dataflow_endpoint"))
	if err != nil {
		return err
	}
	// Its error may mean that there is no such job, or no right to list jobs.
	if running, _ := dataflowlib.GetRunningJobByName(client, beamFlag("project"), beamFlag("region"), name); running != nil {
		return fmt.Errorf("a job called %s is running already, as %s\nWait for it, or give another --job_name", name, running.Id)
	}
	return nil
}

// advise adds to the error of a remote job how to check on the job, or to stop it.
func (r *runner) advise(ctx context.Context, err error) error {
	check, cancel := "look at the runner's web page, or run flink list", "use the runner's web page, or flink list and flink cancel"
	if r.Name == "dataflow" {
		job := fmt.Sprintf("%s --project=%s --region=%s", cmp.Or(r.JobID(), "JOB_ID"), beamFlag("project"), beamFlag("region"))
		check, cancel = "run: gcloud dataflow jobs describe "+job, "run: gcloud dataflow jobs cancel "+job
	}
	switch {
	case err == nil || !r.Remote:
		return err
	case errors.Is(err, pipelines.ErrUnknown):
		return fmt.Errorf("%w\nThe job's ID is %s. Its result is complete when it has _SUCCESS and the job has ended.\n"+
			"To check on it, %s\nTo cancel it, %s", err, cmp.Or(r.JobID(), "not known"), check, cancel)
	case ctx.Err() == nil:
		return err
	}
	if r.JobID() != "" && r.cancel(ctx) {
		return fmt.Errorf("%w; the remote job is being cancelled", context.Cause(ctx))
	}
	return fmt.Errorf("%w; the remote job can no longer write its result\nTo stop it at once, %s", context.Cause(ctx), cancel)
}
