package cmdtest

import (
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
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"github.com/fsouza/fake-gcs-server/fakestorage"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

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
	// cancels makes jobs end as cancelled, without having run.
	cancels bool
	// submitted holds the request, and the model, of the last job.
	submitted []byte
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
	state := "JOB_STATE_DONE"
	switch {
	case r.URL.Path == "/token":
		_, _ = fmt.Fprint(w, `{"access_token":"throwaway-token","token_type":"Bearer","expires_in":3600}`)
		return
	case d.cancels:
		state = "JOB_STATE_CANCELLED"
	case r.Method == http.MethodPost && r.URL.Path == "/v1b3/projects/p/locations/r/jobs":
		d.submitted, _ = io.ReadAll(r.Body)
		if err := d.runStaged(r.Context()); err != nil {
			d.t.Error("running what was staged:", err)
		}
	}
	_, _ = fmt.Fprintf(w, `{"id":"job-1","currentState":%q}`, state)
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

	d.mu.Lock()
	d.cancels = true
	d.mu.Unlock()
	testenv.Fails(t, submit("gs://bucket/in", "gs://bucket/cancelled"), "cancelled")
	testenv.Fails(t, exec.Command("dfs", "-ls", "gs://bucket/cancelled"), "does not exist")
}
