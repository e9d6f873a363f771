package tally

import (
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/textfile"
)

// dawdling stalls at its first record, which makes prism take work away from it.
type dawdling struct{}

func init() { Register(dawdling{}) }

var dawdlers atomic.Int64

func (dawdling) Schema() Schema { return Schema{} }

func (dawdling) NewMapper() (Mapper, error) {
	begun := false
	return EachRecord(func(r record.Record, emit *Emitter) error {
		if !begun {
			begun = true
			dawdlers.Add(1)
		}
		for waited := 0; string(r.Text()) == "slow" && dawdlers.Load() == 1 && waited < 1000; waited++ {
			time.Sleep(10 * time.Millisecond)
		}
		emit.Add(r.Text(), 1)
		return nil
	}), nil
}

func TestRunnerCanTakeWorkFromASlowSplit(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, filepath.Join(dir, "a"), "slow\n")
	for i := range 20 {
		testenv.WriteFile(t, filepath.Join(dir, fmt.Sprint("b", i)), "quick\n")
	}
	input, err := textfile.List(t.Context(), textfile.Params{Paths: []string{dir}})
	testenv.Must(t, err)
	p, s := beam.NewPipelineWithRoot()
	beamtest.EqualCounts(s, Count(s, textfile.Splits(s, input), dawdling{}, Params{Goroutines: 1}), "quick=20 slow=1")
	_, err = beam.Run(t.Context(), "prism", p)
	if err != nil || dawdlers.Load() < 2 {
		t.Errorf("the one split was read by %d, %v", dawdlers.Load(), err)
	}
}
