package pipelines_test

import (
	"context"
	"maps"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/dates"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/near"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

// A jobOn adds a job for some files and means.
type jobOn func(context.Context, *pipelines.Pipeline, pipelines.Files, tally.Params) (*pipelines.Job, error)

func dedupOn(params dedup.Params) jobOn {
	return func(ctx context.Context, p *pipelines.Pipeline, files pipelines.Files, means tally.Params) (*pipelines.Job, error) {
		params.Tally = means
		return p.Dedup(ctx, files, params, params.Order != dedup.FirstSeen)
	}
}

func wordsOn(params words.Params) jobOn {
	return func(ctx context.Context, p *pipelines.Pipeline, files pipelines.Files, means tally.Params) (*pipelines.Job, error) {
		params.Tally = means
		return p.WordCount(ctx, files, params)
	}
}

func visitorsPerDay(ctx context.Context, p *pipelines.Pipeline, files pipelines.Files, means tally.Params) (*pipelines.Job, error) {
	return p.DateCount(ctx, files, dates.Params{Distinct: "1", Tally: means}, "")
}

func nearDuplicates(ctx context.Context, p *pipelines.Pipeline, files pipelines.Files, means tally.Params) (*pipelines.Job, error) {
	return p.DedupNear(ctx, files, near.Params{Tally: means})
}

// Storage may ask for a file's content again, so to write it must use nothing up.
func TestRepeatedWritesChangeNothing(t *testing.T) {
	dir, lines := t.TempDir(), randomLines(1, 100_000)
	testenv.WriteFile(t, dir+"/in.txt", strings.Join(lines, "\n"))
	testenv.WriteFile(t, dir+"/few.txt", strings.Join(lines[:5000], "\n"))
	rows := make([]struct{ Line string }, len(lines))
	for i, line := range lines {
		rows[i].Line = line
	}
	testenv.Must(t, parquet.WriteFile(dir+"/in.parquet", rows))
	local, err := storage.Config{}.FileSystem(storage.Path(dir))
	testenv.Must(t, err)
	var spills atomic.Int64
	currentFaulty.Store(&faulty{files: local, repeatsWrites: true, hook: func(name string, path storage.Path, operation func() error) error {
		if name == "write" && path.Dir().Base() == "scratch" {
			spills.Add(1)
		}
		return operation()
	}})
	for name, test := range map[string]struct {
		job    jobOn
		input  string
		output partfile.Params
	}{
		"words":          {wordsOn(words.Params{}), "in.txt", partfile.Params{Compress: codec.Gzip}},
		"top words":      {wordsOn(words.Params{Top: 5000, IgnoreCase: true}), "in.txt", partfile.Params{}},
		"parts":          {dedupOn(dedup.Params{}), "in.txt", partfile.Params{Parts: 3}},
		"Parquet":        {dedupOn(dedup.Params{}), "in.parquet", partfile.Params{}},
		"ignoring case":  {dedupOn(dedup.Params{IgnoreCase: true}), "in.txt", partfile.Params{}},
		"first seen":     {dedupOn(dedup.Params{Order: dedup.FirstSeen}), "in.txt", partfile.Params{}},
		"read once":      {dedupOn(dedup.Params{Order: dedup.FirstSeen, ReadOnce: true}), "in.txt", partfile.Params{}},
		"visitors":       {visitorsPerDay, "in.txt", partfile.Params{}},
		"near-duplicate": {nearDuplicates, "few.txt", partfile.Params{}},
	} {
		t.Run(name, func(t *testing.T) {
			written := func(origin string, means tally.Params) map[string]string {
				out := t.TempDir() + "/out"
				test.output.Dir = origin + out
				_, err := run("direct", func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
					return test.job(ctx, p, pipelines.Files{Input: textfile.Params{Paths: []string{dir + "/" + test.input}}, Output: test.output}, means)
				})
				testenv.Must(t, err)
				return testenv.Snapshot(t, out)
			}
			want := written("", tally.Params{})
			for _, means := range []tally.Params{{}, {Memory: 1 << 20, Inline: 1}, {Inline: 1}} {
				spills.Store(0)
				if !maps.Equal(written(faultyOrigin, means), want) || means.Inline == 1 && spills.Load() == 0 {
					t.Errorf("with %+v and %d scratch files, the result differs", means, spills.Load())
				}
			}
		})
	}
}
