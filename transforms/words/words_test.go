package words_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
	_ "github.com/beamtally/beamtally/transforms/words/chinese"
	_ "github.com/beamtally/beamtally/transforms/words/japanese"
)

func TestMain(m *testing.M) { os.Exit(beamtest.Main(m)) }

func init() {
	register.Function2x2(widen)
	register.Function1x2(atLeadingSecond)
	register.Function3x2(withWindowEnd)
}

func TestCount(t *testing.T) {
	for name, c := range map[string]struct {
		params     words.Params
		text, want string
	}{
		"default":     {words.Params{}, "b a\tB\n\nb,\fb\ncaf\xe9 caf\xe8", "a=1 b=2 B=1 b,=1 caf\xe9=1 caf\xe8=1"},
		"ignore case": {words.Params{IgnoreCase: true}, "Straße STRASSE ΣΑΣ σας CAF\xc9 caf\xc9 É\xe2\x82", "strasse=2 σας=2 caf\xc9=2 é\xe2\x82=1"},
		"unicode": {
			words.Params{Tokenizer: words.Unicode}, "Don't stop. -- 3.14, cafe\u0301\u00a0café! 中文 caf\xe9.",
			"Don't=1 stop=1 3.14=1 café=2 中=1 文=1 caf\xe9=1",
		},
		"look-alikes": {words.Params{Tokenizer: words.Unicode}, "it’s it's Bahn\u00adhof \u200eBahnhof\u200f \u202bשל\u202c", "it's=2 Bahnhof=2 של=1"},
		"chinese":     {words.Params{Tokenizer: words.Chinese, IgnoreCase: true}, "今天天气很好，Go语言很好。", "今天天气=1 很=2 好=2 go=1 语言=1"},
		"japanese":    {words.Params{Tokenizer: words.Japanese}, "東京でコーヒーを飲む。東京、3.5", "東京=2 で=1 コーヒー=1 を=1 飲む=1 3.5=1"},
		"stop words":  {words.Params{Tokenizer: words.Unicode, IgnoreCase: true, StopWords: []string{"The, a"}}, "the end. A THE End", "end=2"},
		"min count":   {words.Params{MinCount: 2}, "a b\nc b\nc c", "b=2 c=3"},
		"top":         {words.Params{Top: 3}, "e d c b a\nd c\ne e z", "e=3 c=2 d=2"},
		"replace": {
			words.Params{ReplaceInvalid: true},
			"1\xff\xfe 2\xc0\x80 3\xe0\x80\x80 4\xe2\x82A 5\xe2\x82 6\xed\xa0\x80 7\xed\xa0A 8\xf0\x9f\x98A 9\xf4\x90\x80\x80 0\xd6\xd0\xb9\xfa",
			strings.ReplaceAll("1??=1 2??=1 3???=1 4?A=1 5?=1 6?=1 7?A=1 8?A=1 9????=1 0?й?=1", "?", "\ufffd"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			beamtest.Run(t, "", func(s beam.Scope) {
				beamtest.Inputs(t, s, strings.Split(c.text, "\n"), func(input beam.PCollection) {
					beamtest.EqualCounts(s, words.Count(s, input, c.params), c.want)
				})
			})
		})
	}
}

func TestInvalidParamsFailThePipeline(t *testing.T) {
	beamtest.Run(t, "unknown tokenizer", func(s beam.Scope) { words.Count(s, beam.Create(s, "a"), words.Params{Tokenizer: "icu"}) })
}

func widen(word string, count int) (string, int64) { return word, int64(count) }

func sampleLines(n int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.2, 1, 100_000)
	lines := make([]string, n)
	for i := range lines {
		for range random.IntN(16) {
			lines[i] += fmt.Sprintf("%s%x ", []string{"w", "W", "a-much-longer-word-"}[random.IntN(3)], zipf.Uint64())
		}
	}
	return lines
}

func TestCountEqualsStatsCount(t *testing.T) {
	for _, params := range []words.Params{{}, {IgnoreCase: true, Tally: tally.Params{Parts: 3, Memory: 1}}} {
		beamtest.Run(t, "", func(s beam.Scope) {
			beamtest.Inputs(t, s, sampleLines(2000), func(input beam.PCollection) {
				stock := beam.ParDo(s, widen, stats.Count(s, words.Tokenize(s, input, params)))
				passert.Equals(s, beamtest.Describe(s, words.Count(s, input, params)), beamtest.Describe(s, stock))
			})
		})
	}
}

func atLeadingSecond(line string) (beam.EventTime, string) {
	return mtime.FromMilliseconds(int64(line[0]-'0') * 1000), line[2:]
}

func withWindowEnd(w beam.Window, word string, count int64) (string, int64) {
	return fmt.Sprintf("%s@%d", word, (w.MaxTimestamp().Milliseconds()+1)/1000), count
}

func TestCountInWindows(t *testing.T) {
	for fn, want := range map[*window.Fn]string{
		window.NewFixedWindows(5 * time.Second):                 "a@5=3 b@5=1 a@10=1 c@10=1",
		window.NewSlidingWindows(5*time.Second, 10*time.Second): "a@5=3 b@5=1 a@10=4 b@10=1 c@10=1 a@15=1 c@15=1",
	} {
		beamtest.Run(t, "", func(s beam.Scope) {
			lines := beam.WindowInto(s, fn, beam.ParDo(s, atLeadingSecond, beam.Create(s, "1 a b a", "3 a", "7 a c")))
			counts := beam.ParDo(s, withWindowEnd, words.Count(s, lines, words.Params{}))
			beamtest.EqualCounts(s, beam.WindowInto(s, window.NewGlobalWindows(), counts), want)
		})
	}
}
