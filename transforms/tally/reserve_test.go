package tally

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/beamtally/beamtally/internal/commit"
	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/io/storage"
)

func TestWorkStopsWhenThePermitGoes(t *testing.T) {
	defer func(usual time.Duration) { permitInterval = usual }(permitInterval)
	permitInterval = time.Millisecond
	permit := testenv.WriteFile(t, filepath.Join(t.TempDir(), "permit"), "")
	err := emptyRuns(Schema{}, Params{Permit: storage.Path(permit)}).Reserve(t.Context(), func(ctx context.Context) error {
		testenv.Must(t, os.Remove(permit))
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
		return ctx.Err()
	})
	if !errors.Is(err, commit.ErrTakenOver) {
		t.Errorf("got %v", err)
	}
}
