package stage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/text/lines"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/tally"
)

// flakyJob counts lines, and fails once after some blocks.
type flakyJob struct{ blocksLeft *atomic.Int64 }

func (flakyJob) Validate() error   { return nil }
func (flakyJob) Unit() lines.Unit  { return lines.Line }
func (flakyJob) View() engine.View { return engine.View{} }

func (j flakyJob) NewTokenizer(collector *engine.Collector) (Tokenizer, error) {
	return flakyTokenizer{j, collector.NewTable()}, nil
}

type flakyTokenizer struct {
	flakyJob
	table *engine.Table
}

var errFlaky = errors.New("flaky")

func (f flakyTokenizer) Tokenize(block *lines.Block) error {
	for batch := range block.Lines() {
		f.table.Add(block.Text, batch)
	}
	if f.blocksLeft.Add(-1) == 0 {
		return errFlaky
	}
	return nil
}

func (f flakyTokenizer) Flush() (engine.Totals, error) { return engine.Totals{}, f.table.Flush() }

// Neither local runner retries, so the bundles are driven by hand. Each takes the
// process's whole allowance: one that kept it would stop the other for ever.
func TestRetriedBundleBesideAHealthyOne(t *testing.T) {
	const keys = 5000
	var text strings.Builder
	for key := range keys {
		fmt.Fprintf(&text, "%05d\n", key)
	}
	path := testenv.WriteFile(t, filepath.Join(t.TempDir(), "in"), text.String())
	file := lines.File{Path: storage.Path(path), Size: int64(text.Len())}
	split := lines.Split{Ranges: []lines.Range{{File: file, End: file.Size}}, Format: lines.Format{BlockSize: 1000}, Siblings: 2}
	config := engine.Config{Parts: 1, Memory: 64 << 10, Scratch: storage.Path(t.TempDir())}

	var mu sync.Mutex
	var sum tally.Runs
	bundle := func(failAfter int64) error {
		job := flakyJob{&atomic.Int64{}}
		job.blocksLeft.Store(failAfter)
		return (&splitsFn{plan: plan{job, config}}).ProcessElement(context.Background(), split, func(_ int, runs tally.Runs) {
			mu.Lock()
			defer mu.Unlock()
			sum = sum.Add(runs)
		})
	}
	healthy := make(chan error)
	go func() { healthy <- bundle(0) }()
	if err := bundle(20); !errors.Is(err, errFlaky) {
		t.Fatalf("the first attempt gave %v", err)
	}
	testenv.Must(t, errors.Join(bundle(0), <-healthy))

	twice := 0
	testenv.Must(t, sum.Each(t.Context(), func(_ string, count int64) {
		if count == 2 {
			twice++
		}
	}))
	if twice != keys || sum.Totals.Lines != 2*keys {
		t.Errorf("%d of %d keys were counted twice, in %d lines", twice, keys, sum.Totals.Lines)
	}
}
