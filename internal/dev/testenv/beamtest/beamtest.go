// Package beamtest runs test pipelines on both local runners.
package beamtest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // the commands' default
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"  // Beam's own local runner
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/io/textfile"
)

func init() { register.Function2x1(describe) }

// Runners are those that need no cluster.
var Runners = []string{"direct", "prism"}

// RunnersForFailure are the runners for a pipeline that is meant to fail.
var RunnersForFailure = Runners

// Main is the TestMain of a package that runs pipelines.
func Main(m *testing.M) int {
	// Beam leaves a file behind for each job on prism.
	dir, err := os.MkdirTemp("", "beamtally-test-")
	if err != nil || os.Setenv("TMPDIR", dir) != nil {
		return 1
	}
	defer os.RemoveAll(dir)
	debug.SetGCPercent(400) // thousands of small jobs would spend a fifth of their time in collections
	beam.Init()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	return m.Run()
}

// Run builds and runs a pipeline on each runner. It must succeed, or, if failure is
// not empty, fail with a message that holds it.
func Run(t *testing.T, failure string, build func(beam.Scope)) {
	t.Helper()
	runners := Runners
	if failure != "" {
		runners = RunnersForFailure
	}
	for _, runner := range runners {
		p, s := beam.NewPipelineWithRoot()
		build(s)
		_, err := beam.Run(context.Background(), runner, p)
		if failure == "" && err != nil || failure != "" && (err == nil || !strings.Contains(err.Error(), failure)) {
			t.Errorf("on %s: got error %v, want %q", runner, err, failure)
		}
	}
}

// Fails is [Run] for a pipeline whose error must be of a kind, and hold a message.
func Fails(t *testing.T, kind error, message string, build func(beam.Scope)) {
	t.Helper()
	for _, runner := range RunnersForFailure {
		p, s := beam.NewPipelineWithRoot()
		build(s)
		_, err := beam.Run(context.Background(), runner, p)
		if cause := fault.Cause(err); !errors.Is(cause, kind) || !strings.Contains(cause.Error(), message) {
			t.Errorf("on %s: got error %v, want %v and %q", runner, err, kind, message)
		}
	}
}

// Inputs calls build with lines as strings, and as a file in tiny splits.
func Inputs(t *testing.T, s beam.Scope, lines []string, build func(beam.PCollection)) {
	t.Helper()
	build(beam.CreateList(s, lines))
	build(Splits(t, s, lines))
}

// Splits returns lines as a file in tiny splits.
func Splits(t *testing.T, s beam.Scope, lines []string) beam.PCollection {
	t.Helper()
	text := strings.Join(lines, "\n") + "\n"
	file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "in"), text)
	input, err := textfile.List(t.Context(), textfile.Params{Paths: []string{file}, SplitSize: int64(len(text)/5 + 1)})
	testenv.Must(t, err)
	return textfile.Splits(s, input)
}

func describe(key string, count int64) string { return fmt.Sprintf("%s=%d", key, count) }

// Describe turns a PCollection<KV<string, int64>> into strings like "key=1".
func Describe(s beam.Scope, counts beam.PCollection) beam.PCollection {
	return beam.ParDo(s, describe, counts)
}

// EqualCounts asserts that counts holds what want lists as "key=1 other=2".
func EqualCounts(s beam.Scope, counts beam.PCollection, want string) {
	passert.EqualsList(s, Describe(s, counts), strings.Fields(want))
}
