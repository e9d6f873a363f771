package partfile

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window/trigger"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() {
	register.Function1x2(atLeadingSecond)
}

func atLeadingSecond(line string) (beam.EventTime, string) {
	return mtime.FromMilliseconds(int64(line[0]-'0') * 1000), line[2:]
}

func TestWriteTakes(t *testing.T) {
	for name, c := range map[string]struct {
		build func(beam.Scope, *Output) beam.PCollection
		want  string
	}{
		"stats.Count": {func(s beam.Scope, _ *Output) beam.PCollection { return stats.Count(s, beam.Create(s, "b", "a", "b")) }, "a\t1\nb\t2\n"},
		"nothing":     {func(s beam.Scope, _ *Output) beam.PCollection { return beam.CreateList(s, []string{}) }, ""},
		"the top of each window": {func(s beam.Scope, out *Output) beam.PCollection {
			lines := beam.ParDo(s, atLeadingSecond, beam.Create(s, "1 a a b", "7 a a a b"))
			return words.CountRuns(s, beam.WindowInto(s, window.NewFixedWindows(5*time.Second), lines), words.Params{Top: 1, Tally: out.Tally(tally.Params{})})
		}, "a\t5\n"},
	} {
		for _, runner := range beamtest.Runners {
			t.Run(name+"/"+runner, func(t *testing.T) {
				out := claim(t, Params{Dir: filepath.Join(t.TempDir(), "out")})
				p, s := beam.NewPipelineWithRoot()
				Write(s, c.build(s, out), out)
				_, err := beam.Run(t.Context(), runner, p)
				testenv.Must(t, err)
				finish(t, out, map[string]string{"_SUCCESS": "", "part-r-00000": c.want})
			})
		}
	}
}

func TestWriteRefuses(t *testing.T) {
	for want, build := range map[string]func(beam.Scope, *Output){
		"called twice": func(s beam.Scope, out *Output) {
			Write(s, beam.Create(s, "a"), out)
			Write(s, beam.Create(s, "b"), out)
		},
		"must be a PCollection<KV<string": func(s beam.Scope, out *Output) { Write(s, beam.Create(s, 1.5), out) },
		"accumulating panes": func(s beam.Scope, out *Output) {
			panes := []beam.WindowIntoOption{beam.Trigger(trigger.Repeat(trigger.AfterCount(1))), beam.PanesAccumulate()}
			Write(s, stats.Count(s, beam.WindowInto(s, window.NewGlobalWindows(), beam.Create(s, "a"), panes...)), out)
		},
	} {
		out := claim(t, Params{Dir: filepath.Join(t.TempDir(), "out")})
		p, s := beam.NewPipelineWithRoot()
		build(s, out)
		_, err := beam.Run(t.Context(), "direct", p)
		_, confirmErr := out.Confirm(t.Context())
		if err = fault.Cause(err); !errors.Is(err, fault.ErrParams) || !strings.Contains(err.Error(), want) || confirmErr == nil {
			t.Errorf("got %v, and %v from Confirm; want %q", err, confirmErr, want)
		}
		testenv.Must(t, out.Close(t.Context()))
		wantFiles(t, out, map[string]string{})
	}
}

func TestALineEndDoesNotMakeARowOfTSV(t *testing.T) {
	distinct := func(s beam.Scope, keys beam.PCollection) beam.PCollection {
		return dedup.DistinctRuns(s, keys, dedup.Params{})
	}
	for _, count := range []func(beam.Scope, beam.PCollection) beam.PCollection{stats.Count, distinct} {
		out := claim(t, Params{Dir: filepath.Join(t.TempDir(), "out")})
		p, s := beam.NewPipelineWithRoot()
		Write(s, count(s, beam.Create(s, "a\t7\nb", "b")), out)
		_, err := beam.Run(t.Context(), "direct", p)
		if err = fault.Cause(err); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "a key has a line end") {
			t.Errorf("got %v", err)
		}
		testenv.Must(t, out.Close(t.Context()))
		wantFiles(t, out, map[string]string{})
	}
}

func TestReadGivesWhatWasWritten(t *testing.T) {
	keys := []string{"=1", "'=1", "a,\"b\"", "caf\xe9", "cr\r", "word,count", "=1"}
	for _, params := range []Params{{Separator: "::"}, {Format: CSV, KeyName: "word", Parts: 3, Compress: codec.Zstd}, {Format: JSON, Prefix: "x"}} {
		params.Dir = filepath.Join(t.TempDir(), "out")
		out := claim(t, params)
		p, s := beam.NewPipelineWithRoot()
		Write(s, stats.Count(s, beam.CreateList(s, keys)), out)
		_, err := beam.Run(t.Context(), "direct", p)
		testenv.Must(t, err)
		_, err = out.Confirm(t.Context())
		testenv.Must(t, errors.Join(err, out.Close(t.Context())))

		stored, err := Open(t.Context(), storage.Config{}, params.Dir)
		testenv.Must(t, err)
		if got := stored.Description.Totals; got.Counted != 7 || got.Distinct != 6 {
			t.Errorf("the description has %+v", got)
		}
		beamtest.Run(t, "", func(s beam.Scope) {
			passert.Equals(s, beamtest.Describe(s, Read(s, stored)), "=1=2", "'=1=1", "a,\"b\"=1", "caf\xe9=1", "cr\r=1", "word,count=1")
		})
	}
}

func TestEveryStoredFormatOpens(t *testing.T) {
	dirs, _ := filepath.Glob(filepath.Join(testenv.Root(), "testdata/results/*/words-*"))
	if len(dirs) != 6 {
		t.Fatalf("found %q", dirs)
	}
	for _, dir := range dirs {
		stored, err := Open(t.Context(), storage.Config{}, dir)
		testenv.Must(t, err)
		if described := stored.Description != nil; described != strings.Contains(dir, "format-1") {
			t.Errorf("%s has the description %v", dir, stored.Description)
		}
		beamtest.Run(t, "", func(s beam.Scope) { beamtest.EqualCounts(s, Read(s, stored), `-5=1 =1=2 a,"b"=1 中文=3`) })
	}
}
