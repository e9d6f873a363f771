package textfile_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/filter"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/io/textfile"
)

func TestMain(m *testing.M) { os.Exit(beamtest.Main(m)) }

func init() { register.Function1x0(printLine) }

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

func printLine(line string) { fmt.Println(line) }

// The textbook way to remove duplicates, with Beam's own transform.
func Example() {
	ctx := context.Background()
	input, err := textfile.List(ctx, textfile.Params{Paths: []string{"../../testdata/conformance/tutorial-wordcount/in/*"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	p, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, printLine, filter.Distinct(s, textfile.Lines(s, textfile.Splits(s, input))))

	if _, err := beam.Run(ctx, "direct", p); err != nil {
		fmt.Println(err)
	}
	// Unordered output:
	// Big Cloud
	// Big Data
	// Spark Hadoop
}
