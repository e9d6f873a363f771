package pipelines_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/dates"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() { register.Function2x0(keepErrors) }

func keepErrors(line string, emit func(string)) {
	if strings.Contains(line, "ERROR") {
		emit(line)
	}
}

// Read, filter, remove duplicates, and count the words and dates of what is left. The three
// outputs succeed or fail together.
func ExamplePipeline_Output() {
	dir, err := os.MkdirTemp("", "example")
	if err == nil {
		defer os.RemoveAll(dir)
		err = chain(context.Background(), dir)
	}
	fmt.Println("error:", err)
	// Output:
	// 2 distinct errors, of 6 words, on 1 day
	// error: <nil>
}

func chain(ctx context.Context, dir string) error {
	const log = "2024-03-09 ERROR disk\n2024-03-09 ERROR disk\n2024-03-09 ERROR net\n2024-03-10 INFO up\n"
	if err := os.WriteFile(dir+"/log", []byte(log), 0o600); err != nil {
		return err
	}
	p := pipelines.New(pipelines.Runner{})
	defer p.Close(ctx)
	input, err := p.Read(ctx, textfile.Params{Paths: []string{dir + "/log"}})
	if err != nil {
		return err
	}
	unique, err1 := p.Output(ctx, partfile.Params{Dir: dir + "/unique", KeysOnly: true}, tally.Params{})
	byWord, err2 := p.Output(ctx, partfile.Params{Dir: dir + "/words"}, tally.Params{})
	byDate, err3 := p.Output(ctx, partfile.Params{Dir: dir + "/dates"}, tally.Params{})
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}

	s := p.Scope()
	errorLines := beam.ParDo(s, keepErrors, textfile.Lines(s, input.Splits))
	distinct := dedup.DistinctRuns(s, errorLines, dedup.Params{Tally: unique.Tally})
	unique.Write(distinct)
	left := tally.Keys(s, distinct)
	byWord.Write(words.CountRuns(s, left, words.Params{Tally: byWord.Tally}))
	days, _ := dates.CountRuns(s, left, dates.Params{Tally: byDate.Tally})
	byDate.Write(days)

	if err := p.Run(ctx); err != nil {
		return err
	}
	fmt.Printf("%d distinct errors, of %d words, on %d day\n", unique.Totals.Distinct, byWord.Totals.Records, byDate.Totals.Distinct)
	return nil
}
