package pipelines_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/dates"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func TestMain(m *testing.M) { os.Exit(beamtest.Main(m)) }

type addJob func(context.Context, *pipelines.Pipeline) (*pipelines.Job, error)

func run(runner string, add addJob) (tally.Totals, error) {
	ctx := context.Background()
	p := pipelines.New(pipelines.Runner{Name: runner})
	job, err := add(ctx, p)
	if err == nil {
		err = p.Run(ctx)
	}
	if err = errors.Join(err, p.Close(ctx)); err != nil {
		return tally.Totals{}, err
	}
	return job.Totals, nil
}

// reference is what a job must write: the first text of each key and its count.
func reference(texts []string, keyOf func(string) string, parts int, inOrder bool) map[string]string {
	var keys []string
	first, counts := map[string]string{}, map[string]int{}
	for _, text := range texts {
		if key := keyOf(text); counts[key] == 0 {
			first[key], keys = text, append(keys, key)
		}
		counts[keyOf(text)]++
	}
	if !inOrder {
		slices.Sort(keys)
	}
	files := map[string]string{"_SUCCESS": ""}
	for part := range parts {
		var lines strings.Builder
		for _, key := range keys {
			if hadoopHash(key)%parts == part {
				fmt.Fprintf(&lines, "%s\t%d\n", first[key], counts[key])
			}
		}
		files[fmt.Sprintf("part-r-%05d", part)] = lines.String()
	}
	return files
}

func hadoopHash(key string) int {
	hash := int32(1)
	for _, b := range []byte(key) {
		hash = 31*hash + int32(int8(b))
	}
	return int(hash & 0x7fffffff)
}

func same(text string) string { return text }

func randomLines(seed uint64, n int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("%s%d %04d-%02d-%02d", []string{"k", "K", "é", "a-long-shared-prefix-"}[random.IntN(4)],
			random.IntN(n/3+1), 1990+random.IntN(3)*32, 1+random.IntN(2), 1+random.IntN(3))
	}
	return lines
}

// ranked is a reference's only part cut to its n highest counts.
func ranked(files map[string]string, n int) string {
	lines := slices.Collect(strings.Lines(files["part-r-00000"]))
	count := func(line string) (n int) {
		_, _ = fmt.Sscan(line[strings.IndexByte(line, '\t'):], &n)
		return n
	}
	slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(count(b), count(a)) })
	return strings.Join(lines[:min(n, len(lines))], "")
}

func TestInvalidTextIsNoticedInAGroup(t *testing.T) {
	dir := t.TempDir()
	files := pipelines.Files{
		Input:  textfile.Params{Paths: []string{testenv.WriteFile(t, filepath.Join(dir, "in.csv"), "day,place\n2024-03-09,caf\xe9\n")}},
		Output: partfile.Params{Dir: filepath.Join(dir, "out")},
	}
	totals, err := run("direct", func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
		return p.DateCount(ctx, files, dates.Params{Group: "place"}, "")
	})
	if err != nil || totals.InvalidText.Count == 0 {
		t.Errorf("got %+v, %v", totals.InvalidText, err)
	}
}

// So many lines are piled, and with the smaller allowance some are sorted too.
func TestFirstSeenOfManyLines(t *testing.T) {
	dir, lines := t.TempDir(), randomLines(1, 400_000)
	files := pipelines.Files{
		Input:  textfile.Params{Paths: []string{testenv.WriteFile(t, filepath.Join(dir, "in"), strings.Join(lines, "\n"))}},
		Output: partfile.Params{Dir: filepath.Join(dir, "out"), Overwrite: true},
	}
	want := reference(lines, same, 1, true)
	for _, params := range []dedup.Params{{}, {ReadOnce: true}, {Tally: tally.Params{Inline: 32 << 20, Goroutines: 5}}} {
		params.Order = dedup.FirstSeen
		_, err := run("direct", func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
			return p.Dedup(ctx, files, params, true)
		})
		if testenv.Must(t, err); !maps.Equal(testenv.Snapshot(t, files.Output.Dir), want) {
			t.Errorf("with %+v the result is wrong", params)
		}
	}
}

func TestFirstSeenOfFewKeys(t *testing.T) {
	dir, same := t.TempDir(), strings.Repeat("the same as ever\n", 1<<20)
	files := pipelines.Files{
		Input:  textfile.Params{Paths: []string{testenv.WriteFile(t, filepath.Join(dir, "in"), same+"late\n"+same)}},
		Output: partfile.Params{Dir: filepath.Join(dir, "out")},
	}
	_, err := run("direct", func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
		return p.Dedup(ctx, files, dedup.Params{Order: dedup.FirstSeen, Tally: tally.Params{Goroutines: 1}}, true)
	})
	testenv.Must(t, err)
	if got := testenv.Snapshot(t, files.Output.Dir)["part-r-00000"]; got != "the same as ever\t2097152\nlate\t1\n" {
		t.Errorf("got %q", got)
	}
}

func TestAnswerDoesNotDependOnTheMeans(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		lines := randomLines(rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom([]int{2, 50, 3000}).Draw(t, "lines"))
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
		// The later name is given first, since the order is that of the arguments.
		paths, size := []string{filepath.Join(dir, "b"), filepath.Join(dir, "a")}, 0
		for i, half := range [][]string{lines[:len(lines)/2], lines[len(lines)/2:]} {
			text := strings.Join(half, lineEnd)
			size += len(text)
			testenv.Must(t, os.WriteFile(paths[i], []byte(text), 0o600))
		}
		parts := rapid.SampledFrom([]int{1, 2, 5}).Draw(t, "parts")
		files := pipelines.Files{
			Input:  textfile.Params{Paths: paths, SplitSize: int64(size/rapid.IntRange(1, 7).Draw(t, "splits") + 1)},
			Output: partfile.Params{Dir: filepath.Join(dir, "out"), Parts: parts, Overwrite: true},
		}
		means := tally.Params{
			Memory:     rapid.SampledFrom([]int64{1, 100 << 10, 0}).Draw(t, "memory"),
			Goroutines: rapid.IntRange(1, 5).Draw(t, "goroutines"),
		}
		allWords := strings.Fields(strings.Join(lines, " "))

		var want map[string]string
		var add addJob
		switch job := rapid.SampledFrom([]string{"words", "top", "dedup", "first-seen", "dates"}).Draw(t, "job"); job {
		case "words", "top":
			params := words.Params{Tally: means}
			if want = reference(allWords, same, parts, false); job == "top" {
				params.Top = rapid.SampledFrom([]int{1, 30, 1 << 20}).Draw(t, "top")
				want = reference(nil, same, parts, false)
				want["part-r-00000"] = ranked(reference(allWords, same, 1, false), params.Top)
			}
			add = func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
				return p.WordCount(ctx, files, params)
			}
		case "dedup", "first-seen":
			params, keyOf := dedup.Params{Tally: means}, same
			if params.IgnoreCase = rapid.Bool().Draw(t, "ignore case"); params.IgnoreCase {
				keyOf = strings.ToLower
			}
			if job == "first-seen" {
				params.Order = dedup.FirstSeen
			}
			want = reference(lines, keyOf, parts, job == "first-seen")
			add = func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
				return p.Dedup(ctx, files, params, true)
			}
		case "dates":
			want = reference(regexp.MustCompile(`\d{4}-\d\d-\d\d`).FindAllString(strings.Join(lines, " "), -1), same, parts, false)
			add = func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
				return p.DateCount(ctx, files, dates.Params{Tally: means}, "")
			}
		}
		totals, err := run(rapid.SampledFrom(beamtest.Runners).Draw(t, "runner"), add)
		testenv.Must(t, err)
		if got := testenv.Snapshot(t, files.Output.Dir); !maps.Equal(got, want) {
			t.Fatalf("got %.300q\nwant %.300q", got, want)
		}
		written := strings.Count(strings.Join(slices.Collect(maps.Values(want)), ""), "\n")
		if totals.Lines != int64(len(lines)) || totals.Bytes != int64(size) || totals.Written != int64(written) {
			t.Fatalf("totals are %+v, want %d lines, %d bytes and %d written", totals, len(lines), size, written)
		}
	})
}

func TestOneFailedJobUndoesTheOther(t *testing.T) {
	for _, runner := range beamtest.RunnersForFailure {
		dir := t.TempDir()
		input := textfile.Params{Paths: []string{testenv.WriteFile(t, dir+"/in", "no dates\n")}}
		testenv.WriteFile(t, dir+"/words/part-r-00000", "old")
		before := testenv.Snapshot(t, dir)
		_, err := run(runner, func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
			_, err := p.WordCount(ctx, pipelines.Files{Input: input, Output: partfile.Params{Dir: dir + "/words", Overwrite: true}}, words.Params{})
			testenv.Must(t, err)
			return p.DateCount(ctx, pipelines.Files{Input: input, Output: partfile.Params{Dir: dir + "/dates"}}, dates.Params{}, "")
		})
		if after := testenv.Snapshot(t, dir); !strings.HasPrefix(fmt.Sprint(err), "no line has a date") || !maps.Equal(before, after) {
			t.Errorf("on %s: got %v and %q", runner, err, after)
		}
	}
}
