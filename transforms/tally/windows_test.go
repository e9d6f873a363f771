package tally_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window/trigger"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/teststream"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/filter"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/transforms/dates"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() {
	register.Function2x2(widen)
	register.Function1x2(withOne)
	register.DoFn3x0[beam.Window, string, int64](&collectFn{})
}

func widen(key string, count int) (string, int64) { return key, int64(count) }
func withOne(key string) (string, int64)          { return key, 1 }

// collected holds what the workers of this process have seen, by the name of a branch.
var collected = struct {
	sync.Mutex
	panes map[string][]string
}{panes: map[string][]string{}}

type collectFn struct{ Branch string }

func (fn *collectFn) ProcessElement(w beam.Window, key string, count int64) {
	collected.Lock()
	defer collected.Unlock()
	collected.panes[fn.Branch] = append(collected.panes[fn.Branch], fmt.Sprint(w, " ", key, "=", count))
}

// Each event is a word, a line and a date at once.
func events(t *testing.T) teststream.Config {
	stream := teststream.NewConfig()
	for i, day := range []int{1, 2, 1, 1, 3, 2, 1} {
		at := int64(i) * 20_000
		testenv.Must(t, stream.AddElements(at, fmt.Sprint("2024-03-0", day)))
		testenv.Must(t, stream.AdvanceWatermark(at+1))
	}
	return stream
}

func TestStreamsGiveWhatBeamsOwnTransformsGive(t *testing.T) {
	if !slices.Contains(beamtest.Runners, "prism") {
		t.Skip("it needs prism")
	}
	early := beam.Trigger(trigger.AfterEndOfWindow().EarlyFiring(trigger.Repeat(trigger.AfterCount(1))))
	for _, fn := range []*window.Fn{
		window.NewGlobalWindows(), window.NewFixedWindows(time.Minute), window.NewSlidingWindows(time.Minute, 2*time.Minute), window.NewSessions(30 * time.Second),
	} {
		for panes, options := range map[string][]beam.WindowIntoOption{
			"one pane": nil, "discarding": {early, beam.PanesDiscard()}, "accumulating": {early, beam.PanesAccumulate()},
		} {
			if fn.Kind == window.Sessions && options != nil {
				continue // prism refuses such triggers in windows that merge
			}
			t.Run(fmt.Sprint(fn, "/", panes), func(t *testing.T) {
				p, s := beam.NewPipelineWithRoot()
				lines := beam.WindowInto(s, fn, teststream.Create(s, events(t)), options...)
				for branch, counts := range map[string]beam.PCollection{
					"stats": beam.ParDo(s, widen, stats.Count(s, lines)), "filter": beam.ParDo(s, withOne, filter.Distinct(s, lines)),
					"words": words.Count(s, lines, words.Params{IgnoreCase: true}), "dates": dates.Count(s, lines, dates.Params{}),
					"dedup":          beam.ParDo(s, withOne, dedup.Distinct(s, lines, dedup.Params{})),
					"dedup by field": beam.ParDo(s, withOne, dedup.Distinct(s, lines, dedup.Params{Field: 1})),
				} {
					beam.ParDo0(s, &collectFn{branch}, counts)
				}
				clear(collected.panes)
				_, err := beam.Run(t.Context(), "prism", p)
				testenv.Must(t, err)
				for ours, stock := range map[string]string{"words": "stats", "dates": "stats", "dedup": "filter", "dedup by field": "filter"} {
					got, want := slices.Sorted(slices.Values(collected.panes[ours])), slices.Sorted(slices.Values(collected.panes[stock]))
					if len(want) < 3 || !slices.Equal(got, want) {
						t.Errorf("%s: got %q\nwant %q", ours, got, want)
					}
				}
			})
		}
	}
}

func init() {
	register.Function1x2(atLeadingSecond)
	register.Function1x2(atFirstSecond)
}

func atFirstSecond(line string) (beam.EventTime, string) { return 1000, line }

func atLeadingSecond(line string) (beam.EventTime, string) {
	return mtime.FromMilliseconds(int64(line[0]-'0') * 1000), line[2:]
}

func TestDatesAreSettledInEachWindow(t *testing.T) {
	beamtest.Run(t, "", func(s beam.Scope) {
		lines := beam.ParDo(s, atLeadingSecond, beam.Create(s, "0 1/2/2024", "1 13/2/2024", "3 none", "4 1/2/2024", "5 1/13/2024"))
		counts := dates.Count(s, beam.WindowInto(s, window.NewFixedWindows(2*time.Second), lines), dates.Params{})
		beamtest.EqualCounts(s, beam.WindowInto(s, window.NewGlobalWindows(), counts), "2024-02-01=1 2024-02-13=1 2024-01-02=1 2024-01-13=1")
	})
}

func TestSessionsTakeDatesThatHaveOneReading(t *testing.T) {
	beamtest.Run(t, "", func(s beam.Scope) {
		lines := beam.ParDo(s, atLeadingSecond, beam.Create(s, "0 13/2/2024", "1 13/2/2024"))
		counts := dates.Count(s, beam.WindowInto(s, window.NewSessions(time.Minute), lines), dates.Params{})
		beamtest.EqualCounts(s, beam.WindowInto(s, window.NewGlobalWindows(), counts), "2024-02-13=2")
	})
}

// The tables are far too small for the keys, and the timestamps no longer tell the windows.
func TestFixedWindowsSumWithinBundles(t *testing.T) {
	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprint(i%7, " key", i%400, " ", i))
	}
	means := tally.Params{Memory: 64 << 10}
	beamtest.Run(t, "", func(s beam.Scope) {
		input := beam.WindowInto(s, window.NewFixedWindows(2*time.Second), beam.ParDo(s, atLeadingSecond, beam.CreateList(s, lines)))
		input = beam.ParDo(s, atFirstSecond, input)
		inGlobal := func(col beam.PCollection) beam.PCollection { return beam.WindowInto(s, window.NewGlobalWindows(), col) }
		want := beamtest.Describe(s, beam.ParDo(s, widen, stats.Count(s, beam.ParDo(s, firstWord, input))))
		got := beamtest.Describe(s, words.Count(s, input, words.Params{Fields: []string{"1"}, Tally: means}))
		passert.Equals(s, inGlobal(got), inGlobal(want))
		kept := dedup.Distinct(s, input, dedup.Params{Field: 1, Tally: means})
		passert.Equals(s, inGlobal(beam.ParDo(s, firstWord, kept)), inGlobal(filter.Distinct(s, beam.ParDo(s, firstWord, input))))
		passert.Count(s, inGlobal(kept), "kept", 4*400)
	})
}

func init() { register.Function1x1(firstWord) }

func firstWord(line string) string { return strings.Fields(line)[0] }
