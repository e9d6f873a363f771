package textfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/io/textfile"
)

func TestMain(m *testing.M) { os.Exit(beamtest.Main(m)) }

func TestNamesThatAreNotUTF8ReachWorkers(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "caf\xe9"), []byte("a\r\nb"), 0o600); err != nil {
		t.Skip("this file system refuses such names")
	}
	input, err := textfile.List(t.Context(), textfile.Params{Paths: []string{dir}, SplitSize: 1})
	testenv.Must(t, err)
	beamtest.Run(t, "", func(s beam.Scope) { passert.Equals(s, textfile.Lines(s, textfile.Splits(s, input)), "a", "b") })
}

func TestFileLimit(t *testing.T) {
	file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "file"), "")
	_, err := textfile.List(t.Context(), textfile.Params{Paths: []string{file, file}, MaxFiles: 2})
	testenv.Must(t, err)
	_, err = textfile.List(t.Context(), textfile.Params{Paths: []string{file, file, file}, MaxFiles: 2})
	if !strings.Contains(fmt.Sprint(err), "limit of 2 files") {
		t.Errorf("got %v", err)
	}
}
