// Package stage is the ParDo that all jobs share. It turns splits or strings into
// blocks of text, has the job's tokenizer count them, and emits sorted runs.
package stage

import (
	"context"
	"errors"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/text/lines"
	_ "github.com/beamtally/beamtally/io/textfile" // registers the coder of splits
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	register.DoFn3x1[context.Context, lines.Split, func(int, tally.Runs), error](&splitsFn{})
	register.DoFn2x1[string, func(int, tally.Runs), error](&stringsFn{})
	register.DoFn4x1[context.Context, string, int64, func(int, tally.Runs), error](&countsFn{})
}

// A Job is what one job does differently from another. Its type must be
// registered with encoding/gob.
type Job interface {
	// Validate reports what is wrong with the job's parameters.
	Validate() error
	// Unit is what the job's blocks must hold whole.
	Unit() lines.Unit
	// View tells how the job's keys are to be read.
	View() engine.View
	// NewTokenizer is called once for each goroutine.
	NewTokenizer(*engine.Collector) (Tokenizer, error)
}

// A Tokenizer turns blocks of text into keys in a table.
type Tokenizer interface {
	Tokenize(*lines.Block) error
	// Flush empties the table, and returns the totals since the last Flush.
	Flush() (engine.Totals, error)
}

// Tally runs job over a PCollection<textfile.Split> or PCollection<string>, and
// returns a PCollection<KV<int, tally.Runs>>.
func Tally(s beam.Scope, input beam.PCollection, job Job, params tally.Params) beam.PCollection {
	packed := wire.Pack(plan{job, Config(params)})
	if IsSplits(input) {
		return beam.ParDo(s, &splitsFn{Plan: packed}, input)
	}
	windowed := input.WindowingStrategy().Fn.Kind != window.GlobalWindows
	return beam.ParDo(s, &stringsFn{Plan: packed, EmitEach: windowed}, input)
}

// IsSplits reports whether input is a PCollection<textfile.Split>.
func IsSplits(input beam.PCollection) bool {
	return input.Type().Type() == reflect.TypeFor[lines.Split]()
}

// Config returns params with the number of parts settled.
func Config(params tally.Params) engine.Config {
	const inlineParts = 16
	config := engine.Config(params)
	if config.Parts == 0 && config.Scratch == "" {
		config.Parts = inlineParts
	} else if config.Parts == 0 {
		config.Parts = 1
	}
	return config
}

type plan struct {
	Job    Job
	Config engine.Config
}

func unpack(packed wire.Packed[plan]) (plan, error) {
	p, err := packed.Unpack()
	if err == nil {
		err = errors.Join(p.Job.Validate(), tally.Params(p.Config).Validate())
	}
	return p, wire.Mark(err)
}

// The runner's own display shows these. They count failed attempts too.
var (
	bytesRead = beam.NewCounter("beamtally", "bytes")
	linesRead = beam.NewCounter("beamtally", "lines")
	tallied   = beam.NewCounter("beamtally", "records")
)

func (p plan) emit(ctx context.Context, byPart [][]engine.Run, totals engine.Totals, emit func(int, tally.Runs)) {
	bytesRead.Inc(ctx, totals.Bytes)
	linesRead.Inc(ctx, totals.Lines)
	tallied.Inc(ctx, totals.Records)
	engine.Emit(byPart, tally.Runs{Config: p.Config, View: p.Job.View(), Totals: totals}, emit)
}

// splitsFn counts each split on all cores. It keeps nothing from one element to
// the next, so a failed bundle leaves nothing behind.
type splitsFn struct {
	Plan wire.Packed[plan]
	plan plan
}

func (fn *splitsFn) Setup() (err error) {
	fn.plan, err = unpack(fn.Plan)
	return err
}

func (fn *splitsFn) ProcessElement(ctx context.Context, split lines.Split, emit func(int, tally.Runs)) error {
	var byPart [][]engine.Run
	var totals engine.Totals
	err := fn.plan.Config.WithAllowance(ctx, split.Size(), func() (err error) {
		collector := engine.NewCollector(ctx, fn.plan.Config, split.Siblings)
		if totals, err = fn.count(ctx, split, collector); err == nil {
			byPart, err = collector.Take()
		}
		return err
	})
	if err == nil {
		fn.plan.emit(ctx, byPart, totals, emit)
	}
	return wire.Mark(err)
}

func (fn *splitsFn) count(ctx context.Context, split lines.Split, collector *engine.Collector) (engine.Totals, error) {
	reader := lines.NewReader(split, fn.plan.Job.Unit())
	defer reader.Close()
	group, ctx := errgroup.WithContext(ctx)
	each := make([]engine.Totals, fn.plan.Config.Workers())
	for i := range each {
		group.Go(func() error {
			tokenizer, err := fn.plan.Job.NewTokenizer(collector)
			if err != nil {
				return err
			}
			var lineCount int64
			err = reader.Each(ctx, func(block *lines.Block) error {
				err := tokenizer.Tokenize(block)
				lineCount += int64(block.LineCount())
				return err
			})
			if err == nil {
				each[i], err = tokenizer.Flush()
				each[i].Lines = lineCount
			}
			return err
		})
	}
	err := group.Wait()
	totals := engine.Totals{Bytes: reader.Stored()}
	if name, position := reader.InvalidFile(); name != "" {
		totals.InvalidText.See(position, []byte(name))
	}
	for _, part := range each {
		totals.Add(part)
	}
	return totals, err
}
