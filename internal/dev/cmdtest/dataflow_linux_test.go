package cmdtest

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"github.com/fsouza/fake-gcs-server/fakestorage"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/fakegcs"
)

// dataflow stands in for Google's service. It runs each job that it is sent on
// prism, from the staged model and with the staged worker.
type dataflow struct {
	fnpb.UnimplementedBeamFnExternalWorkerPoolServer
	t       *testing.T
	storage *fakestorage.Server
	flags   []string
	worker  string

	mu sync.Mutex
	behaviour
	// submitted holds the request, and the model, of the last job.
	submitted []byte
	// failure is the error of the last job that has run.
	failure error
}

// behaviour is how the service departs from running a job and reporting it done.
type behaviour struct {
	// ends is the state of a job that does not run at all.
	ends string
	// refusals holds the statuses of the next calls about the job.
	refusals []int
	// late runs the job only when the last of those has been given.
	late bool
	// running is the name of a job that is running already.
	running string
}

func (d *dataflow) behave(b behaviour) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.behaviour, d.failure = b, nil
}

func startDataflow(t *testing.T) *dataflow {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	d := &dataflow{t: t, storage: fakegcs.Start(t), worker: filepath.Join(t.TempDir(), "worker")}
	server := httptest.NewServer(d)
	t.Cleanup(server.Close)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testenv.Must(t, err)
	account, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "job@example.com", "token_uri": server.URL + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	testenv.Must(t, err)
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", testenv.WriteFile(t, filepath.Join(t.TempDir(), "account.json"), string(account)))
	d.flags = []string{"--runner=dataflow", "--project=p", "--region=r", "--staging_location=gs://bucket/staging", "--dataflow_endpoint=" + server.URL}
	return d
}

func (d *dataflow) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	isJobs, runs := r.URL.Path == "/v1b3/projects/p/locations/r/jobs", false
	switch {
	case r.URL.Path == "/token":
		_, _ = fmt.Fprint(w, `{"access_token":"throwaway-token","token_type":"Bearer","expires_in":3600}`)
		return
	case strings.HasSuffix(r.URL.Path, "/messages"):
		var messages []map[string]string
		if d.failure != nil {
			messages = append(messages, map[string]string{"messageText": d.failure.Error()}, map[string]string{"messageText": "Workflow failed."})
		}
		_ = json.NewEncoder(w).Encode(map[string][]map[string]string{"jobMessages": messages})
		return
	case r.Method == http.MethodPut:
		if request, _ := io.ReadAll(r.Body); strings.Contains(string(request), `"requestedState":"JOB_STATE_CANCELLED"`) {
			d.ends = "CANCELLED"
		}
	case isJobs && r.Method == http.MethodGet:
		_, _ = fmt.Fprintf(w, `{"jobs":[{"id":"job-0","name":%q}]}`, d.running)
		return
	case isJobs && d.running != "":
		http.Error(w, "a job of that name is running", http.StatusConflict)
		return
	case isJobs:
		d.submitted, _ = io.ReadAll(r.Body)
		runs = !d.late
	case len(d.refusals) > 0:
		if status := d.refusals[0]; status != http.StatusOK {
			defer func() { d.refusals = d.refusals[1:] }()
			http.Error(w, "not now", status)
			return
		}
		d.refusals = d.refusals[1:]
	default:
		runs, d.late = d.late, false
	}
	if runs && d.ends == "" {
		if d.failure = d.runStaged(r.Context()); d.failure != nil {
			d.ends = "FAILED"
		}
	}
	_, _ = fmt.Fprintf(w, `{"id":"job-1","currentState":"JOB_STATE_%s"}`, cmp.Or(d.ends, "DONE"))
}

func (d *dataflow) staged() (map[string][]byte, error) {
	listing, err := d.storage.ListObjectsWithOptionsPaginated(fakegcs.Bucket, fakestorage.ListOptions{Prefix: "staging/"})
	files := map[string][]byte{}
	for _, attrs := range listing.Objects { // by time, so the last job's win
		object, getErr := d.storage.GetObject(fakegcs.Bucket, attrs.Name)
		files[path.Base(attrs.Name)], err = object.Content, errors.Join(err, getErr)
	}
	return files, err
}

func (d *dataflow) runStaged(ctx context.Context) error {
	files, err := d.staged()
	d.submitted = append(d.submitted, files["model"]...)
	var model pipepb.Pipeline
	_ = os.Remove(d.worker) // an earlier one may still be running
	if err := errors.Join(err, proto.Unmarshal(files["model"], &model), os.WriteFile(d.worker, files["worker"], 0o700)); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	pool := grpc.NewServer()
	fnpb.RegisterBeamFnExternalWorkerPoolServer(pool, d)
	go func() { _ = pool.Serve(listener) }()
	defer pool.Stop()
	// Only the environment changes: the worker is started here and not in a container.
	for _, environment := range model.GetComponents().GetEnvironments() {
		environment.Urn, environment.Dependencies = "beam:env:external:v1", nil
		environment.Payload, _ = proto.Marshal(&pipepb.ExternalPayload{Endpoint: &pipepb.ApiServiceDescriptor{Url: listener.Addr().String()}})
	}
	jobs, err := prism.CreateJobServer(ctx, prism.Options{})
	if err != nil {
		return err
	}
	id, _, token, err := runnerlib.Prepare(ctx, jobs, &model, &runnerlib.JobOptions{Name: "staged"})
	if err == nil {
		id, err = runnerlib.Submit(ctx, jobs, id, token)
	}
	if err != nil {
		return err
	}
	return runnerlib.WaitForCompletion(ctx, jobs, id)
}

func (d *dataflow) StartWorker(_ context.Context, r *fnpb.StartWorkerRequest) (*fnpb.StartWorkerResponse, error) {
	worker := exec.Command(d.worker, "--worker=true", "--id="+r.GetWorkerId(),
		"--logging_endpoint="+r.GetLoggingEndpoint().GetUrl(), "--control_endpoint="+r.GetControlEndpoint().GetUrl())
	if err := worker.Start(); err != nil {
		return nil, err
	}
	d.t.Cleanup(func() { _, _ = worker.Process.Kill(), worker.Wait() })
	return &fnpb.StartWorkerResponse{}, nil
}

func TestDataflow(t *testing.T) {
	d := startDataflow(t)
	submit := func(args ...string) *exec.Cmd { return exec.Command("wordcount", append(args, d.flags...)...) }
	local := testenv.WriteFile(t, filepath.Join(t.TempDir(), "in"), "b a\nb\n")
	testenv.Run(t, "dfs", "-put", local, "gs://bucket/in")

	testenv.Fails(t, submit(local, "gs://bucket/out"), "local path", "gs://")
	testenv.Fails(t, submit("gs://bucket/in", local+".out"), "local path")
	if files, err := d.staged(); err != nil || len(files) > 0 {
		t.Fatalf("%d files were staged for a refused job, %v", len(files), err)
	}

	for _, flag := range []string{"--async=false", "--async"} {
		log, err := submit("-Dfs.s3a.secret.key=hunter2", "--overwrite", "--verbose", flag, "gs://bucket/in", "gs://bucket/out").CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%.2000s", flag, err, log[max(len(log)-2000, 0):])
		}
		names, _ := testenv.Run(t, "dfs", "-ls", "-C", "gs://bucket/out")
		counts, _ := testenv.Run(t, "dfs", "-cat", "gs://bucket/out/*")
		if names != "gs://bucket/out/_SUCCESS\ngs://bucket/out/part-r-00000\n" || counts != "a\t1\nb\t2\n" {
			t.Errorf("%s: got %q with %q", flag, names, counts)
		}
		d.mu.Lock()
		for _, secret := range []string{"hunter2", "PRIVATE KEY", "throwaway-token"} {
			if strings.Contains(string(log)+string(d.submitted), secret) {
				t.Errorf("%s: %q is in the log or the job", flag, secret)
			}
		}
		d.mu.Unlock()
	}

	for state, want := range map[string]string{"CANCELLED": "cancelled", "FAILED": "job-1 failed"} {
		d.behave(behaviour{ends: state})
		testenv.Fails(t, submit("gs://bucket/in", "gs://bucket/never"), want)
		testenv.Fails(t, exec.Command("dfs", "-ls", "gs://bucket/never"), "does not exist")
	}
}

func TestDataflowTellsWhatHappens(t *testing.T) {
	d := startDataflow(t)
	const files, nameSize = 1000, 300
	for i := range files {
		var content []byte
		if i == 0 {
			content = []byte("no date\n")
		}
		d.storage.CreateObject(fakestorage.Object{
			BucketName: fakegcs.Bucket, Name: fmt.Sprintf("in/%0*d", nameSize, i), Content: content,
		})
	}
	args := append([]string{"--parallelism=7", "gs://bucket/in", "gs://bucket/out"}, d.flags...)
	testenv.Fails(t, exec.Command("datecount", args...), "submitted job job-1: https://console.cloud.google.com/dataflow/jobs/r/job-1", "datecount: no line has a date")
	d.mu.Lock()
	if job := string(d.submitted); !strings.Contains(job, `"numWorkers":7`) || len(job) > nameSize*files {
		t.Errorf("the job has %d bytes: %.2000s", len(job), job)
	}
	d.mu.Unlock()
	if told, _ := exec.Command("datecount", append(args, "--environment_type=LOOPBACK")...).CombinedOutput(); !strings.Contains(string(told), "cannot be LOOPBACK") {
		t.Errorf("got %s", told)
	}

	d.behave(behaviour{ends: "RUNNING"})
	job := exec.Command("datecount", args...)
	stderr, err := job.StderrPipe()
	testenv.Must(t, errors.Join(err, job.Start()))
	told := bufio.NewReader(stderr)
	_, _ = told.ReadString('\n')
	testenv.Must(t, job.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(told)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := job.Wait(); err == nil || d.ends != "CANCELLED" || !strings.Contains(string(rest), "being cancelled") {
		t.Errorf("the job is %s: %v, %s", d.ends, err, rest)
	}
}

func TestDataflowThatDoesNotAnswer(t *testing.T) {
	d := startDataflow(t)
	testenv.Run(t, "dfs", "-put", testenv.WriteFile(t, filepath.Join(t.TempDir(), "in"), "a\n"), "gs://bucket/in")
	args := append([]string{"--overwrite", "gs://bucket/in", "gs://bucket/out"}, d.flags...)
	// Beam asks for the job's state, and then for its metrics.
	for _, b := range []behaviour{{refusals: []int{200, 503}}, {refusals: []int{503, 503, 503}, late: true}} {
		d.behave(b)
		testenv.Run(t, "dfs", "-rm", "-r", "-f", "gs://bucket/out")
		testenv.Run(t, "wordcount", args...)
		if got, _ := testenv.Run(t, "dfs", "-cat", "gs://bucket/out/*"); got != "a\t1\n" {
			t.Errorf("%+v: got %q", b, got)
		}
	}

	d.behave(behaviour{refusals: []int{503, 503, 403}, late: true})
	testenv.Fails(t, exec.Command("wordcount", args...), "not known", "gcloud dataflow jobs describe job-1", "jobs cancel job-1")
	// A second job of its name leaves it alone, and it can still commit.
	d.behave(behaviour{running: "daily"})
	testenv.Fails(t, exec.Command("wordcount", append(args, "--async", "--job_name=daily")...), "daily is running already")
	testenv.Run(t, "dfs", "-ls", "gs://bucket/out/_temporary/*/permit")
	testenv.Must(t, d.runStaged(t.Context()))
}
