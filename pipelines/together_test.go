package pipelines_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func filesIn(dir, in, out string) pipelines.Files {
	return pipelines.Files{
		Input:  textfile.Params{Paths: []string{filepath.Join(dir, in)}},
		Output: partfile.Params{Dir: filepath.Join(dir, out), Overwrite: true},
	}
}

func TestNoJobReplacesTheInputOfAnother(t *testing.T) {
	for _, order := range [][2][2]string{{{"a", "x"}, {"b", "a"}}, {{"b", "a"}, {"a", "x"}}} {
		dir := t.TempDir()
		testenv.WriteFile(t, dir+"/a/part-00000", "a")
		testenv.WriteFile(t, dir+"/b", "b")
		before := testenv.Snapshot(t, dir)
		_, err := run("direct", func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
			_, err := p.WordCount(ctx, filesIn(dir, order[0][0], order[0][1]), words.Params{})
			testenv.Must(t, err)
			return p.WordCount(ctx, filesIn(dir, order[1][0], order[1][1]), words.Params{})
		})
		if !strings.Contains(fmt.Sprint(err), "holds the input") || !maps.Equal(before, testenv.Snapshot(t, dir)) {
			t.Errorf("%v: got %v and %q", order, err, testenv.Snapshot(t, dir))
		}
	}
}

// runThen is a remote runner whose job goes well, unless it is told not to run, and which
// then reports an error.
func runThen(runs bool, report error) string {
	name := fmt.Sprint("stand-in ", standIns.Add(1))
	beam.RegisterRunner(name, func(ctx context.Context, p *beam.Pipeline) (beam.PipelineResult, error) {
		if runs {
			_, _ = beam.Run(ctx, "direct", p)
		}
		return nil, report
	})
	return name
}

var standIns atomic.Int64

func TestOnlyKnownFailuresAreUndone(t *testing.T) {
	lost := status.Error(codes.Unavailable, "connection reset")
	for name, c := range map[string]struct {
		runner    string
		ownBranch bool
		want      string
		kind      error
	}{
		"done, and then lost":    {runner: runThen(true, lost), want: "new\t1\n"},
		"lost":                   {runner: runThen(false, lost), want: "old", kind: pipelines.ErrUnknown},
		"failed":                 {runner: runThen(false, errors.New("job 7 failed")), want: "old"},
		"never submitted":        {runner: runThen(false, fmt.Errorf("connecting: %w", lost)), want: "old"},
		"cancelled":              {runner: runThen(false, nil), want: "old", kind: partfile.ErrNotCommitted},
		"done but for one's own": {runner: runThen(true, errors.New("job 7 failed")), ownBranch: true, want: "old"},
		"no such runner":         {runner: "flunk", want: "old", kind: fault.ErrParams},
	} {
		dir := t.TempDir()
		testenv.WriteFile(t, dir+"/in", "new")
		testenv.WriteFile(t, dir+"/out/part-r-00000", "old")
		_, err := run(c.runner, func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
			if c.ownBranch {
				beam.Impulse(p.Scope())
			}
			return p.WordCount(ctx, filesIn(dir, "in", "out"), words.Params{})
		})
		got := testenv.Snapshot(t, dir+"/out")
		_, left := got["_temporary/"]
		if got["part-r-00000"] != c.want || (err == nil) == (c.want == "old") || c.kind != nil && !errors.Is(err, c.kind) || left != (name == "lost") {
			t.Errorf("%s: got %v and %q", name, err, got)
		}
	}
}

func TestPartsMayBeGivenWithTheJob(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir+"/in", "a")
	count := func(parts int) error {
		_, err := run("", func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
			files := filesIn(dir, "in", "out")
			files.Output.Parts = parts
			return p.WordCount(ctx, files, words.Params{Tally: tally.Params{Parts: 3}})
		})
		return err
	}
	if err := count(0); err != nil || len(testenv.Snapshot(t, dir+"/out")) != 4 {
		t.Errorf("got %v and %q", err, testenv.Snapshot(t, dir+"/out"))
	}
	if err := count(2); !errors.Is(err, fault.ErrParams) {
		t.Errorf("two numbers of parts gave %v", err)
	}
}
