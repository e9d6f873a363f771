package local

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/io/storage/driver"
)

func TestOnlyGrowthIsAllowedAfterListing(t *testing.T) {
	listed := strings.Repeat("monday\n", 1000)
	rewrite := func(text string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(text), 0o600) }
	}
	other := strings.Repeat("friday\n", 2000)
	for name, c := range map[string]struct {
		change   func(path string) error
		readable bool
	}{
		"appended to":             {rewrite(listed + "more\n"), true},
		"renamed while open":      {func(string) error { return nil }, true},
		"truncated and regrown":   {rewrite(other), false},
		"rewritten at equal size": {rewrite(other[:len(listed)]), false},
		"removed and made again":  {func(path string) error { return errors.Join(os.Remove(path), rewrite(other)(path)) }, false},
	} {
		for _, whileOpen := range []bool{false, true} {
			path := testenv.WriteFile(t, filepath.Join(t.TempDir(), "log"), listed)
			file, err := Disk{}.Stat(t.Context(), driver.Path(path))
			testenv.Must(t, err)
			file, err = Disk{}.Pin(t.Context(), file)
			testenv.Must(t, err)
			if !whileOpen {
				testenv.Must(t, c.change(path))
			}
			var got []byte
			r, err := Disk{}.Open(t.Context(), file, 0, file.Size)
			if err == nil {
				if whileOpen {
					testenv.Must(t, errors.Join(c.change(path), os.Rename(path, path+".1")))
				}
				got, err = io.ReadAll(r)
				_ = r.Close()
			}
			if err == nil && string(got) != listed || err != nil && c.readable {
				t.Errorf("%s (while open: %v): got %.20q, %v", name, whileOpen, got, err)
			}
		}
	}
}
