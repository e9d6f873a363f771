package pipelines_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/dates"
	"github.com/beamtally/beamtally/transforms/dedup"
)

// Two jobs in one pipeline, which succeeds only if both do.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err == nil {
		defer os.RemoveAll(dir)
		err = dedupAndCountDates(context.Background(), dir)
	}
	fmt.Println("error:", err)
	// Output:
	// 3 lines, 2 distinct, in 2 weeks
	// error: <nil>
}

func dedupAndCountDates(ctx context.Context, dir string) error {
	input := filepath.Join(dir, "log")
	if err := os.WriteFile(input, []byte("2012-3-1 A\n2012-3-7 C\n2012-3-7 C\n"), 0o600); err != nil {
		return err
	}
	into := func(name string) pipelines.Files {
		return pipelines.Files{
			Input:  textfile.Params{Paths: []string{input}},
			Output: partfile.Params{Dir: filepath.Join(dir, name)},
		}
	}
	p := pipelines.New(pipelines.Runner{Name: "direct"})
	defer p.Close(ctx)
	unique, err := p.Dedup(ctx, into("unique"), dedup.Params{}, false)
	if err != nil {
		return err
	}
	weeks, err := p.DateCount(ctx, into("weeks"), dates.Params{By: dates.Week}, "")
	if err != nil {
		return err
	}
	if err := p.Run(ctx); err != nil {
		return err
	}
	fmt.Printf("%d lines, %d distinct, in %d weeks\n", unique.Totals.Lines, unique.Totals.Distinct, weeks.Totals.Distinct)
	return nil
}
