package local

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

func TestLateWriteAfterFailureIsRefused(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "large"))
	testenv.Must(t, err)
	var kept io.Writer
	err = writeDurably(f, "large", directFrom, func(w io.Writer) error {
		kept = w
		_, _ = w.Write(make([]byte, directChunk+1))
		return io.ErrUnexpectedEOF
	})
	if err = errors.Join(err, f.Close()); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %v, want the error of fill", err)
	}
	if _, err := kept.Write([]byte("late")); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v, want %v", err, os.ErrClosed)
	}
}
