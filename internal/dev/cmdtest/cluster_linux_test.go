//go:build integration

package cmdtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/clusters"
)

// A cluster is servers that a test has started on loopback, and that end with it.
type cluster struct {
	state  string
	offset int
}

var clusterScript = clusters.Script

func startCluster(t *testing.T, kinds ...string) (c cluster) {
	c.state, c.offset = clusters.Start(t, kinds...)
	t.Setenv("HADOOP_CONF_DIR", filepath.Join(c.state, "hadoop-conf"))
	return c
}

func (cluster) do(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	return testenv.Run(t, clusterScript, args...)
}

func (c cluster) address(port int) string { return fmt.Sprint("127.0.0.1:", port+c.offset) }

// sh runs a script that must succeed, and returns its output.
func sh(t *testing.T, script string, args ...string) string {
	t.Helper()
	stdout, _ := testenv.Run(t, "bash", append([]string{"-euo", "pipefail", "-c", script, "sh"}, args...)...)
	return stdout
}

// checksum covers the names and content of all that a result's folder holds.
func checksum(t *testing.T, dir string) string {
	t.Helper()
	return sh(t, `dfs -ls -C "$1" | sed 's|.*/||'; dfs -cat "$1/*" | cksum`, dir)
}

// onLocalDisk returns the checksum of a job's result on the direct runner, and its
// summary.
func onLocalDisk(t *testing.T, command, input string, flags ...string) (sum, summary string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	defer os.RemoveAll(out)
	_, summary = testenv.Run(t, command, append(flags, "-fs", "local", input, out)...)
	return checksum(t, "file://"+out), figures(summary)
}

// figures returns a summary without its time.
func figures(stderr string) string {
	last := stderr[strings.LastIndexByte(strings.TrimSpace(stderr), '\n')+1:]
	return last[:strings.LastIndexByte(last, ',')]
}

func wantSame(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// A background job runs while a test does something to it.
type background struct {
	*exec.Cmd
	stderr strings.Builder
	done   chan error
}

func startDedup(t *testing.T, args ...string) *background {
	job := &background{Cmd: exec.Command("dedup", args...), done: make(chan error, 1)}
	job.Stderr = &job.stderr
	testenv.Must(t, job.Start())
	go func() { job.done <- job.Wait() }()
	t.Cleanup(func() { _ = job.Process.Kill() })
	return job
}

// awaitFile returns when the job, still running, has made a file that matches.
func (b *background) awaitFile(t *testing.T, pattern string) {
	t.Helper()
	await(t, pattern, func() bool {
		if len(b.done) > 0 {
			t.Fatalf("the job ended before %s appeared: %s", pattern, &b.stderr)
		}
		return exec.Command("dfs", "-ls", pattern).Run() == nil
	})
}

func (b *background) succeeds(t *testing.T) (summary string) {
	t.Helper()
	if err := <-b.done; err != nil {
		t.Fatalf("%v: %s", err, &b.stderr)
	}
	return figures(b.stderr.String())
}
