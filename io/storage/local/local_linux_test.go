package local

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

func TestLateWriteAfterFailureIsRefused(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "large"))
	testenv.Must(t, err)
	var kept io.Writer
	err = writeDurably(f, "large", directFrom, func(w io.Writer) error {
		kept = w
		_, _ = w.Write(make([]byte, hugePage+1))
		return io.ErrUnexpectedEOF
	})
	if err = errors.Join(err, f.Close()); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %v, want the error of fill", err)
	}
	if _, err := kept.Write([]byte("late")); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v, want %v", err, os.ErrClosed)
	}
}

func TestLargeFileKeepsItsBytes(t *testing.T) {
	content := make([]byte, 17*hugePage+12345)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, sizeHint := range []int64{0, directFrom, 3 * directFrom, 1 << 40} {
		f, err := os.Create(filepath.Join(t.TempDir(), "large"))
		testenv.Must(t, err)
		err = writeDurably(f, "large", sizeHint, func(w io.Writer) (err error) {
			for piece := range slices.Chunk(content, hugePage+999) {
				_, pieceErr := w.Write(piece)
				err = errors.Join(err, pieceErr)
			}
			return err
		})
		testenv.Must(t, errors.Join(err, f.Close()))
		if got, err := os.ReadFile(f.Name()); err != nil || !bytes.Equal(got, content) {
			t.Errorf("with a hint of %d: got %d bytes that differ, %v", sizeHint, len(got), err)
		}
	}
}

func TestChunksFitTheMemoryLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(64 << 20))
	if chunk := chunkFor(1 << 40); chunk != hugePage {
		t.Errorf("got chunks of %d bytes", chunk)
	}
}
