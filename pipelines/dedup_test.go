package pipelines_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/bruteforce"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/near"
	"github.com/beamtally/beamtally/transforms/tally"
)

// A removal is a line of the second output, with each place as an index into the exceptions and then the input.
type removal struct {
	removed, match int
	similarity     float64
}

// dedupLines runs a job on lines, of which the first are exceptions.
func dedupLines(t *testing.T, runner string, lines []string, exceptions int, splitSize int64, add func(context.Context, *pipelines.Pipeline, pipelines.Files) (*pipelines.Job, error)) (kept []string, removals []removal) {
	dir := t.TempDir()
	type place struct {
		File string
		Byte int
	}
	indexOf := map[place]int{}
	write := func(name string, from, to int) string {
		var text strings.Builder
		for i := from; i < to; i++ {
			indexOf[place{filepath.Join(dir, name), text.Len()}] = i
			text.WriteString(lines[i] + "\n")
		}
		return testenv.WriteFile(t, filepath.Join(dir, name), text.String())
	}
	middle := (exceptions + len(lines)) / 2
	files := pipelines.Files{
		Input:  textfile.Params{Paths: []string{write("a", exceptions, middle), write("b", middle, len(lines))}, SplitSize: splitSize},
		Output: partfile.Params{Dir: filepath.Join(dir, "out")}, Removed: filepath.Join(dir, "why"),
	}
	if exceptions > 0 {
		files.Except = []string{write("seen", 0, exceptions)}
	}
	totals, err := run(runner, func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) { return add(ctx, p, files) })
	testenv.Must(t, err)
	parts := testenv.Snapshot(t, files.Output.Dir)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		for line := range strings.Lines(parts[name]) {
			if strings.HasPrefix(name, "part") {
				kept = append(kept, strings.TrimSuffix(line, "\n"))
			}
		}
	}
	for line := range strings.Lines(testenv.Snapshot(t, files.Removed)["part-r-00000"]) {
		var row struct {
			place
			Match      place
			Similarity float64
		}
		testenv.Must(t, json.Unmarshal([]byte(line), &row))
		removals = append(removals, removal{indexOf[row.place], indexOf[row.Match], row.Similarity})
	}
	if read := int64(len(lines) - exceptions); totals.Lines != read || totals.Records != read || totals.Written != int64(len(kept)) || totals.Distinct != totals.Written {
		t.Errorf("the totals of %d lines, of which %d stay, are %+v", read, len(kept), totals)
	}
	return kept, removals
}

// corpus has copies, edits of any depth, chains of edits, and pages from one template.
func corpus(random *rand.Rand, size int) []string {
	words := func(n int) (text []string) {
		for range n {
			text = append(text, fmt.Sprint("w", random.IntN(5000)))
		}
		return text
	}
	template, texts := words(60), [][]string{words(1)}
	for len(texts) < size {
		text := slices.Clone(texts[random.IntN(len(texts))])
		switch random.IntN(6) {
		case 0:
			text = words(1 + random.IntN(200))
		case 1:
			text = append(words(1+random.IntN(30)), template...)
		default:
			for range random.IntN(4) {
				text = slices.Insert(text, random.IntN(len(text)+1), words(1)...)
			}
		}
		texts = append(texts, text)
	}
	var lines []string
	for _, text := range texts {
		lines = append(lines, strings.Join(text, " "))
	}
	return lines
}

func TestNearKeepsItsPromise(t *testing.T) {
	for seed, params := range []near.Params{{Threshold: 0.8, Shingle: 5}, {Threshold: 0.5, Shingle: 3}, {Threshold: 0.7, Shingle: 8}, {Threshold: 0.95, Shingle: 1}, {Threshold: 1, Shingle: 5}} {
		lines, exceptions := corpus(rand.New(rand.NewPCG(uint64(seed), 0)), 2000), seed%2*100
		with := func(runner string, splitSize int64, means tally.Params) ([]string, []removal) {
			return dedupLines(t, runner, lines, exceptions, splitSize, func(ctx context.Context, p *pipelines.Pipeline, files pipelines.Files) (*pipelines.Job, error) {
				params.Tally = means
				return p.DedupNear(ctx, files, params)
			})
		}
		kept, removals := with("direct", 0, tally.Params{})
		var sets []bruteforce.Set
		for _, line := range lines {
			sets = append(sets, bruteforce.Shingles(line, params.Shingle))
		}
		isRemoved := map[int]bool{}
		for _, r := range removals {
			similarity := sets[r.removed].Similarity(sets[r.match])
			if r.match >= r.removed || isRemoved[r.match] || similarity < params.Threshold || similarity < r.similarity || similarity > r.similarity+0.00011 {
				t.Fatalf("%+v: %+v has a similarity of %v, and its match is removed: %v", params, r, similarity, isRemoved[r.match])
			}
			isRemoved[r.removed] = true
		}
		var want []string
		var due, missed int
		for i, resembles := range bruteforce.Resemble(sets, params.Threshold, func(i int, resembles bool) bool { return i < exceptions || !resembles }) {
			if i >= exceptions && !isRemoved[i] {
				want = append(want, lines[i])
			}
			if i >= exceptions && resembles {
				due++
			}
			if i >= exceptions && resembles && !isRemoved[i] {
				missed++
			}
		}
		t.Logf("%+v: missed %d of %d", params, missed, due)
		if missed*100 > due || due < 100 || !slices.Equal(kept, want) {
			t.Errorf("%+v: missed %d of %d, and wrote %d lines of %d", params, missed, due, len(kept), len(want))
		}
		runner := []string{"prism", "direct"}[min(seed, 1)]
		if again, why := with(runner, 300_000, tally.Params{Memory: 4 << 20, Inline: 1, Parts: 1 + seed, Goroutines: 3}); !slices.Equal(again, kept) || !slices.Equal(why, removals) {
			t.Errorf("%+v on %s gives another result", params, runner)
		}
	}
}

func TestExceptionsAndRemovalsEqualAPlainSearch(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`[a-cA] [0-3]`), 1, 20).Draw(r, "lines")
		exceptions := rapid.IntRange(0, min(len(lines), 2)).Draw(r, "exceptions")
		params := dedup.Params{
			Field: rapid.IntRange(0, 1).Draw(r, "field"), IgnoreCase: rapid.Bool().Draw(r, "case"), Keep: rapid.SampledFrom([]string{"", "last", "max:2"}).Draw(r, "keep"),
			Order: rapid.SampledFrom([]dedup.Order{dedup.Sorted, dedup.FirstSeen}).Draw(r, "order"), ReadOnce: rapid.Bool().Draw(r, "once"),
			Tally: tally.Params{Inline: rapid.Int64Range(0, 1).Draw(r, "inline")},
		}
		keyOf := func(line string) string {
			if params.IgnoreCase {
				line = strings.ToLower(line)
			}
			return line[:3-2*params.Field]
		}
		best := map[string]int{}
		for i, line := range lines {
			held, ok := best[keyOf(line)]
			if !ok || held >= exceptions && (params.Keep == "last" || params.Keep == "max:2" && line[2] > lines[held][2]) {
				best[keyOf(line)] = i
			}
		}
		var want []string
		var wantRemovals []removal
		for i := exceptions; i < len(lines); i++ {
			if match := best[keyOf(lines[i])]; match == i {
				want = append(want, lines[i])
			} else {
				wantRemovals = append(wantRemovals, removal{i, match, 1})
			}
		}
		if params.Order == dedup.Sorted {
			slices.SortFunc(want, func(a, b string) int { return strings.Compare(keyOf(a), keyOf(b)) })
		}
		kept, removals := dedupLines(t, "direct", lines, exceptions, rapid.Int64Range(0, 9).Draw(r, "split"), func(ctx context.Context, p *pipelines.Pipeline, files pipelines.Files) (*pipelines.Job, error) {
			return p.Dedup(ctx, files, params, false)
		})
		if !slices.Equal(kept, want) || !slices.Equal(removals, wantRemovals) {
			r.Fatalf("got %q, %v\nwant %q, %v", kept, removals, want, wantRemovals)
		}
	})
}
