package tally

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
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/lines"
	"github.com/beamtally/beamtally/io/storage"
)

// flakyJob counts lines, and fails once after some batches.
type flakyJob struct{ batchesLeft *atomic.Int64 }

func (flakyJob) Schema() Schema               { return Schema{} }
func (j flakyJob) NewMapper() (Mapper, error) { return j, nil }

var errFlaky = errors.New("flaky")

func (j flakyJob) Map(batch *record.Batch, emit *Emitter) error {
	emit.AddEach(batch.Text, batch.Records)
	if j.batchesLeft.Add(-1) == 0 {
		return errFlaky
	}
	return nil
}

// Neither local runner retries, so the bundles are driven by hand. Each takes the
// process's whole allowance: one that kept it would stop the other for ever.
func TestRetriedBundleBesideAHealthyOne(t *testing.T) {
	const keys = 5000
	var text strings.Builder
	for key := range keys {
		fmt.Fprintf(&text, "%05d\n", key)
	}
	path := testenv.WriteFile(t, filepath.Join(t.TempDir(), "in"), text.String())
	file := record.NewFile(storage.Info{Path: storage.Path(path), Size: int64(text.Len())})
	split := record.Split{Ranges: []record.Range{{File: file, End: file.Size}}, Formats: []record.Format{lines.Format{Text: blocks.Settings{BlockSize: 1000}}}, Siblings: 2}
	config := Params{Parts: 1, Memory: 64 << 10, Scratch: storage.Path(t.TempDir())}

	var mu sync.Mutex
	var sum Runs
	bundle := func(failAfter int64) error {
		job := flakyJob{&atomic.Int64{}}
		job.batchesLeft.Store(failAfter)
		return (&splitsFn{plan: plan{job, config}}).read(context.Background(), split, nil, func(_ int, runs Runs) {
			mu.Lock()
			defer mu.Unlock()
			_ = sum.content.add(runs.content)
		})
	}
	healthy := make(chan error)
	go func() { healthy <- bundle(0) }()
	if err := bundle(20); !errors.Is(err, errFlaky) {
		t.Fatalf("the first attempt gave %v", err)
	}
	testenv.Must(t, errors.Join(bundle(0), <-healthy))

	twice := 0
	sum.content.Summed = true
	testenv.Must(t, sum.each(t.Context(), func(_ string, count int64) {
		if count == 2 {
			twice++
		}
	}))
	if twice != keys || sum.content.Totals.Lines != 2*keys {
		t.Errorf("%d of %d keys were counted twice, in %d lines", twice, keys, sum.content.Totals.Lines)
	}
}
