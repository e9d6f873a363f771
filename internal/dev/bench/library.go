package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // the commands' default
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/filter"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() {
	register.Function2x0(emitLines)
	register.Function2x0(splitWords)
	register.Function2x0(discard)
	register.Emitter1[string]()
}

// transforms each take a PCollection<string> of lines.
var transforms = map[string]func(beam.Scope, beam.PCollection){
	"words.Count":          func(s beam.Scope, lines beam.PCollection) { words.Count(s, lines, words.Params{}) },
	"stats.Count":          func(s beam.Scope, lines beam.PCollection) { stats.Count(s, beam.ParDo(s, splitWords, lines)) },
	"dedup.Distinct":       func(s beam.Scope, lines beam.PCollection) { dedup.Distinct(s, lines, dedup.Params{}) },
	"filter.Distinct":      func(s beam.Scope, lines beam.PCollection) { filter.Distinct(s, lines) },
	"windowed words.Count": func(s beam.Scope, lines beam.PCollection) { words.Count(s, windowed(s, lines), words.Params{}) },
	"windowed stats.Count": func(s beam.Scope, lines beam.PCollection) {
		stats.Count(s, beam.ParDo(s, splitWords, windowed(s, lines)))
	},
	"windowed dedup.Distinct":  func(s beam.Scope, lines beam.PCollection) { dedup.Distinct(s, windowed(s, lines), dedup.Params{}) },
	"windowed filter.Distinct": func(s beam.Scope, lines beam.PCollection) { filter.Distinct(s, windowed(s, lines)) },
	"empty ParDo":              func(s beam.Scope, lines beam.PCollection) { beam.ParDo(s, discard, lines) },
}

func windowed(s beam.Scope, lines beam.PCollection) beam.PCollection {
	return beam.WindowInto(s, window.NewFixedWindows(time.Hour), lines)
}

// loaded is the text of the pipeline, read before it is timed.
var loaded string

func emitLines(_ []byte, emit func(string)) {
	for line := range strings.SplitSeq(loaded, "\n") {
		emit(line)
	}
}

func splitWords(line string, emit func(string)) {
	for word := range strings.FieldsSeq(line) {
		emit(word)
	}
}

// discard shows what Beam itself takes to hand a transform its elements.
func discard(string, func(string)) {}

// printPipelineTime runs one transform on the direct runner, in this process.
func printPipelineTime(name, file string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	loaded = string(content)
	beam.Init()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	start := time.Now()
	p, s := beam.NewPipelineWithRoot()
	transforms[name](s, beam.ParDo(s, emitLines, beam.Impulse(s)))
	if _, err := beam.Run(context.Background(), "direct", p); err != nil {
		return err
	}
	_, err = fmt.Println(time.Since(start).Seconds())
	return err
}

// selfTimed runs a process that prints how long its work took.
func selfTimed(cmd *exec.Cmd) (cost, error) {
	took, seconds, err := timed(cmd)
	if err == nil {
		took.seconds, err = strconv.ParseFloat(strings.TrimSpace(seconds), 64)
	}
	return took, err
}

func libraryRows() []row {
	transform := func(name string) peer {
		return peer{name, func(input string) (cost, error) {
			return selfTimed(exec.Command(os.Args[0], "-transform", name, input))
		}}
	}
	versus := func(ours, stock, what string, in input) row {
		run := func(input string) (cost, string, error) {
			took, err := transform(ours).run(input)
			return took, "", err
		}
		return row{name: "library/" + ours + ", " + what, input: in, ours: run, peers: []peer{transform(stock)}}
	}
	// The stock transforms hold every element, so the inputs are smaller.
	someShort := derived("short-5m.txt", shortLines, `head -n 5000000 "$2" >"$1"`)
	return []row{
		versus("words.Count", "stats.Count", "prose", prose),
		versus("dedup.Distinct", "filter.Distinct", "prose", prose),
		versus("dedup.Distinct", "filter.Distinct", "short lines", someShort),
		versus("windowed words.Count", "windowed stats.Count", "prose", prose),
		versus("windowed dedup.Distinct", "windowed filter.Distinct", "short lines", someShort),
		versus("empty ParDo", "filter.Distinct", "prose", prose),
		versus("empty ParDo", "filter.Distinct", "short lines", someShort),
	}
}
