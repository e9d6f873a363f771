package pipelines_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/fakegcs"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/tally"
)

// A scene is a folder with two inputs, and the jobs that write their results to out.
type scene struct {
	*testing.T
	root   storage.Path
	files  storage.FileSystem
	means  tally.Params
	spills *atomic.Int64
	// want holds the result for each input.
	want map[string]map[string]string
}

// The inputs have different numbers of parts, so a mixture of results would show.
var sceneParts = map[string]int{"first": 3, "second": 2}

func newScene(t *testing.T, root string) scene {
	s := scene{T: t, root: storage.Path(root), spills: &atomic.Int64{}, want: map[string]map[string]string{}}
	s.means = tally.Params{Memory: 1, Goroutines: 1} // it spills, and merges in several passes
	var err error
	s.files, err = storage.Config{}.FileSystem(s.root)
	testenv.Must(t, err)
	for name, parts := range sceneParts {
		lines := randomLines(uint64(parts), 600)
		s.want[name] = reference(lines, same, parts, false)
		testenv.Must(t, storage.WriteFile(t.Context(), s.files, s.root.Join(name), storage.WriteOptions{}, []byte(strings.Join(lines, "\n"))))
	}
	return s
}

func eachScene(t *testing.T, test func(scene)) {
	t.Run("local", func(t *testing.T) { test(newScene(t, t.TempDir())) })
	t.Run("gs", func(t *testing.T) {
		fakegcs.Start(t)
		test(newScene(t, "gs://bucket/scene"))
	})
}

func (s scene) count(root storage.Path, input string, overwrite bool) error {
	_, err := run("direct", func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
		return p.Dedup(ctx, pipelines.Files{
			Input:  textfile.Params{Paths: []string{string(root.Join(input))}},
			Output: partfile.Params{Dir: string(root.Join("out")), Parts: sceneParts[input], Overwrite: overwrite},
		}, dedup.Params{Tally: s.means}, true)
	})
	return err
}

// countWith is count with each operation passed through hook, numbered from 1. It
// returns the number of operations too.
func (s scene) countWith(input string, overwrite bool, hook func(number int64, operation func() error) error) (int64, error) {
	var operations atomic.Int64
	currentFaulty.Store(&faulty{files: s.files, origin: s.root.Origin(), hook: func(name string, path storage.Path, operation func() error) error {
		if name == "write" && path.Dir().Base() == "scratch" {
			s.spills.Add(1)
		}
		return hook(operations.Add(1), operation)
	}})
	err := s.count(storage.Path(faultyOrigin+s.root.InOrigin()), input, overwrite)
	return operations.Load(), err
}

// result returns what out holds, without temporary files, and whether it has any.
func (s scene) result() (files map[string]string, temporary bool) {
	files = map[string]string{}
	entries, _ := s.files.List(s.Context(), s.root.Join("out"))
	for _, entry := range entries {
		if entry.Kind == storage.Folder {
			temporary = true
			continue
		}
		if entry.Path.Base() == result.DescriptionFile {
			continue
		}
		content, err := storage.ReadFile(s.Context(), s.files, entry.Path)
		testenv.Must(s, err)
		files[entry.Path.Base()] = string(content)
	}
	return files, temporary
}

// holds returns the input whose whole result is in out, "" if there is no _SUCCESS,
// and fails the test otherwise.
func (s scene) holds(when string) string {
	s.Helper()
	got, _ := s.result()
	for input, want := range s.want {
		if maps.Equal(got, want) {
			return input
		}
	}
	if _, success := got["_SUCCESS"]; success {
		s.Fatalf("%s: _SUCCESS stands beside %.50q", when, got)
	}
	return ""
}

var everyFault = flag.Bool("every-fault", false, "fail each operation on a bucket in every way")

func TestEachOperationFails(t *testing.T) { eachScene(t, failEachOperation) }

func failEachOperation(s scene) {
	const leastOperations = 100
	testenv.Must(s, s.count(s.root, "first", true))
	operations, err := s.countWith("second", true, func(_ int64, operation func() error) error { return operation() })
	if err != nil || s.spills.Load() < 5 || operations < leastOperations {
		s.Fatalf("without a fault: %d operations, %d scratch files, %v", operations, s.spills.Load(), err)
	}
	modes := []string{"instead", "afterwards", "for good"}
	for turn, mode := range modes {
		at, step := int64(1), int64(1)
		// The stand-in for a bucket is slow, so there the operations take turns at the modes.
		if !*everyFault && storage.TraitsOf(s.files).Flat {
			at, step = int64(1+turn), int64(len(modes))
		}
		// The number of reads varies from run to run, so the last operation is known only when a job ends before its fault.
		for s.failAt(at, mode) {
			at += step
		}
		if at <= leastOperations {
			s.Errorf("failing %s, a job ended before operation %d", mode, at)
		}
	}
}

// failAt replaces the first result by the second with a fault, and reports whether that came.
func (s scene) failAt(at int64, mode string) bool {
	if _, temporary := s.result(); temporary || s.holds("before a fault") != "first" {
		quick := s
		quick.means = tally.Params{}
		testenv.Must(s, quick.count(s.root, "first", true))
	}
	operations, err := s.countWith("second", true, func(number int64, operation func() error) error {
		switch {
		case number < at || number > at && mode != "for good":
			return operation()
		case mode == "afterwards":
			_ = operation()
		}
		return syscall.ENOSPC
	})
	when := fmt.Sprintf("operation %d failing %s (%v)", at, mode, err)
	switch holds := s.holds(when); {
	case err == nil && holds != "second":
		s.Fatalf("%s: the job succeeded without its result", when)
	case err != nil && !errors.Is(err, syscall.ENOSPC):
		s.Fatalf("%s: the error does not give the cause", when)
	case holds == "" && mode != "for good":
		s.Fatalf("%s: the earlier result was not put back", when)
	case holds == "":
		next, err := partfile.Claim(s.Context(), partfile.Params{Dir: string(s.root.Join("out")), Overwrite: true})
		testenv.Must(s, err)
		testenv.Must(s, next.Close(s.Context()))
		if s.holds(when) != "first" {
			s.Fatalf("%s: the next job did not put the earlier result back", when)
		}
	}
	return operations >= at
}

// A whole rival job runs before each operation of ours in turn.
func TestRivalAtEachOperation(t *testing.T) { eachScene(t, rivalAtEachOperation) }

func rivalAtEachOperation(s scene) {
	s.means = tally.Params{Inline: 1} // both must fit in the process at once
	for _, overwrite := range []bool{false, true} {
		at := int64(1)
		for s.rivalAt(at, overwrite) {
			at++
		}
		if at < 50 {
			s.Errorf("overwrite %v: the rival ran only %d times", overwrite, at-1)
		}
	}
}

// rivalAt reports whether our job had so many operations.
func (s scene) rivalAt(at int64, overwrite bool) bool {
	testenv.Must(s, s.files.RemoveAll(s.Context(), s.root.Join("out")))
	rivalErr := errors.New("the rival never ran")
	operations, err := s.countWith("first", overwrite, func(number int64, operation func() error) error {
		if number == at {
			rivalErr = s.count(s.root, "second", overwrite)
		}
		return operation()
	})
	when := fmt.Sprintf("overwrite %v, rival before operation %d (%v; rival: %v)", overwrite, at, err, rivalErr)
	switch holds := s.holds(when); {
	case holds == "", holds == "first" && err != nil, holds == "second" && rivalErr != nil:
		s.Fatalf("%s: the result is %q", when, holds)
	case !overwrite && (err == nil) == (rivalErr == nil):
		s.Fatalf("%s: there must be one winner", when)
	}
	return operations >= at
}

func TestFailedJobsLeakNothing(t *testing.T) {
	s := newScene(t, t.TempDir())
	healthy := newScene(t, t.TempDir())
	usage := func() (goroutines int, heap uint64) {
		time.Sleep(50 * time.Millisecond) // goroutines end just after they are waited for
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return runtime.NumGoroutine(), stats.HeapAlloc
	}
	testenv.Must(t, s.count(s.root, "first", true))
	goroutines, heap := usage()
	for at := range int64(100) {
		var beside sync.WaitGroup
		beside.Go(func() {
			if err := healthy.count(healthy.root, "first", true); err != nil {
				t.Error(err)
			}
		})
		_, _ = s.countWith("second", true, func(number int64, operation func() error) error {
			if number == at {
				return syscall.EIO
			}
			return operation()
		})
		beside.Wait()
		if healthy.holds("beside a failure") != "first" {
			t.Fatal("the healthy job has no result")
		}
	}
	if nowGoroutines, nowHeap := usage(); nowGoroutines > goroutines || nowHeap > heap+4<<20 {
		t.Errorf("goroutines went from %d to %d, and the heap from %d to %d", goroutines, nowGoroutines, heap, nowHeap)
	}
	if _, temporary := s.result(); temporary {
		t.Error("temporary files are left")
	}
}
