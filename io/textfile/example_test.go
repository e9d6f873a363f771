package textfile_test

import (
	"context"
	"fmt"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // it needs no servers
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/filter"

	"github.com/beamtally/beamtally/io/textfile"
)

func init() { register.Function1x0(printLine) }

func printLine(line string) { fmt.Println(line) }

// The textbook way to remove duplicates, with Beam's own transform.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err == nil {
		defer os.RemoveAll(dir)
		err = printDistinct(context.Background(), dir)
	}
	fmt.Println("error:", err)
	// Output:
	// Big Data
	// error: <nil>
}

func printDistinct(ctx context.Context, dir string) error {
	if err := os.WriteFile(dir+"/a.txt", []byte("Big Data\r\nBig Data\n"), 0o600); err != nil {
		return err
	}
	input, err := textfile.List(ctx, textfile.Params{Paths: []string{dir + "/*.txt"}})
	if err != nil {
		return err
	}
	p, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, printLine, filter.Distinct(s, textfile.Lines(s, textfile.Splits(s, input))))
	_, err = beam.Run(ctx, "direct", p)
	return err
}
