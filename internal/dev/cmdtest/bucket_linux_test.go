package cmdtest

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/fakegcs"
)

// Each download over HTTP/2 would buffer megabytes, and a merge has many open.
func TestBudgetHoldsWhereHTTP2IsOffered(t *testing.T) {
	var spills, overHTTP2 atomic.Int64
	fakegcs.StartSecure(t, fakegcs.Seen(func(r *http.Request) {
		overHTTP2.Add(int64(r.ProtoMajor - 1))
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/run-") {
			spills.Add(1)
		}
	}))
	cmd := exec.Command("dedup", "--memory=64MiB", "--scratch=gs://bucket/", distinctLines(t, 1, 150<<20), filepath.Join(t.TempDir(), "out"))
	if peak := peakMemory(t, cmd); !cmd.ProcessState.Success() || peak > 2*64 || spills.Load() < 10 || overHTTP2.Load() > 0 {
		t.Errorf("%v with a peak of %d MiB, %d scratch files read, %d calls over HTTP/2", cmd.ProcessState, peak, spills.Load(), overHTTP2.Load())
	}
}

func TestRetentionIsFoundBeforeTheJobRuns(t *testing.T) {
	var calls atomic.Int64
	fakegcs.Start(t, fakegcs.Retention, fakegcs.Seen(func(r *http.Request) {
		if fakegcs.IsMove(r) {
			calls.Add(1)
		}
	}))
	testenv.Fails(t, exec.Command("dedup", distinctLines(t, 1, 1000), "gs://bucket/out"), "retention policy")
	if calls.Load() > 0 {
		t.Error("the job reached its commit")
	}
}
