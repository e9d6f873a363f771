package command

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	beamlog "github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow" // each registers its runner
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/flink"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/pipelines"
)

const jobServerPatience = 5 * time.Second

// runner is the Beam runner that the flags have chosen.
type runner struct {
	pipelines.Runner
	log *logger
	// jobServer is nil unless --endpoint names one.
	jobServer *grpc.ClientConn
	tempDir   string
}

func beamFlag(name string) string { return flag.Lookup(name).Value.String() }

func newRunner(verbose bool) (*runner, error) {
	name := strings.TrimSuffix(strings.ToLower(cmp.Or(*runners.Runner, "direct")), "runner")
	r := &runner{Name: name, Async: *jobopts.Async, log: &logger{verbose: verbose}}
	r.Remote = name != "direct" && (name != "prism" || *jobopts.Endpoint != "")
	switch {
	case !slices.Contains([]string{"direct", "prism", "flink", "dataflow", "universal", "portable"}, name):
		return nil, terminal.Usagef("unknown runner %q: use direct, prism, flink or dataflow", *runners.Runner)
	case name == "direct" && *jobopts.Endpoint != "":
		return nil, terminal.Usagef("--endpoint needs a runner such as --runner=flink")
	case r.Async && (!r.Remote || jobopts.IsLoopback()):
		return nil, terminal.Usagef("--async needs workers that outlive this process")
	case name == "dataflow" && jobopts.IsLoopback():
		return nil, terminal.Usagef("Dataflow's workers are containers, so --environment_type cannot be LOOPBACK")
	case beamFlag("template_location") != "":
		return nil, terminal.Usagef("templates are not supported: a job lists its input and claims its output when it is launched")
	}
	r.Watcher = r
	if name == "dataflow" {
		if err := setDataflowDefaults(); err != nil {
			return nil, err
		}
	}
	beamlog.SetLogger(r.log)
	if !verbose {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
	if r.Remote && !jobopts.IsLoopback() {
		return r, r.chooseWorkerBinary()
	}
	return r, nil
}

// setDataflowDefaults makes --parallelism count, which Dataflow ignores. And it gives each worker one bundle
// at a time, since one uses all cores and others would only wait.
func setDataflowDefaults() error {
	defaults := map[string]int{"num_workers": *jobopts.Parallelism, "number_of_worker_harness_threads": 1}
	for name, value := range defaults {
		if value <= 0 || beamFlag(name) != "0" {
			continue
		}
		if err := flag.Set(name, strconv.Itoa(value)); err != nil {
			return err
		}
	}
	return nil
}

// chooseWorkerBinary spares Beam compiling the worker, which needs the source.
func (r *runner) chooseWorkerBinary() (err error) {
	if *jobopts.WorkerBinary != "" {
		return nil
	}
	runsHere := strings.EqualFold(*jobopts.EnvironmentType, "process")
	if !runsHere && (runtime.GOOS != "linux" || r.Name == "dataflow" && runtime.GOARCH != "amd64") {
		return terminal.Usagef("the workers cannot run this %s/%s program; name a Linux build of it with --worker_binary", runtime.GOOS, runtime.GOARCH)
	}
	*jobopts.WorkerBinary, err = os.Executable()
	return err
}

// prepare checks the job server, which Beam would wait two minutes for.
func (r *runner) prepare(ctx context.Context) (err error) {
	if r.Name == "direct" || r.Name == "dataflow" {
		return nil
	}
	// Beam leaves a temporary file behind after each job with in-process workers.
	if r.tempDir, err = os.MkdirTemp("", "beamtally-runner-"); err != nil {
		return err
	}
	if err := os.Setenv("TMPDIR", r.tempDir); err != nil || !r.Remote {
		return err
	}
	const where = "Beam's job server usually listens on port 8099; 8081 is Flink's own web port"
	if *jobopts.Endpoint == "" {
		return terminal.Usagef("--runner=%s needs --endpoint=HOST:PORT\n%s.", r.Name, where)
	}
	if r.jobServer, err = grpc.NewClient(*jobopts.Endpoint, grpc.WithTransportCredentials(insecure.NewCredentials())); err == nil {
		ctx, cancel := context.WithTimeout(ctx, jobServerPatience)
		defer cancel()
		_, err = jobpb.NewJobServiceClient(r.jobServer).GetJobs(ctx, &jobpb.GetJobsRequest{})
	}
	if err != nil {
		return fmt.Errorf("no Beam job server answers at %s\n%s", *jobopts.Endpoint, where)
	}
	return nil
}

func (r *runner) close() {
	if r.jobServer != nil {
		_ = r.jobServer.Close()
	}
	_ = os.RemoveAll(r.tempDir) // which does nothing for ""
}

func (r *runner) dryRun() bool { return r.Name == "dataflow" && beamFlag("dry_run") == "true" }

// logger takes Beam's log, which alone tells a job's ID while the job runs.
type logger struct {
	verbose bool
	jobID   atomic.Pointer[string]
	// submitted, if set, is told the ID at once.
	submitted func(id string)
}

func (l *logger) Log(_ context.Context, severity beamlog.Severity, _ int, message string) {
	if id, ok := strings.CutPrefix(message, "Submitted job: "); ok {
		l.jobID.Store(&id)
		if l.submitted != nil {
			l.submitted(id)
		}
	}
	if l.verbose && severity != beamlog.SevDebug {
		terminal.Say("beam", message)
	}
}
