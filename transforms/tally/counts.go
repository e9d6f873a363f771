package tally

import (
	"context"
	"errors"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/windows"
	"github.com/beamtally/beamtally/internal/runner/wire"
)

func init() {
	wire.Register3x1((*fromCountsFn).ProcessElement)
}

// FromCounts turns a PCollection<KV<string, N>> in the global window, where N is a signed
// integer type, into a PCollection<KV<int, Runs>> for [Sum]. It takes what stats.Count gives.
// The schema says what the keys mean.
func FromCounts(s beam.Scope, counts beam.PCollection, schema Schema, params Params) beam.PCollection {
	s = s.Scope("tally.FromCounts")
	switch err := errors.Join(schema.validate(), params.Validate()); {
	case err != nil:
		return Refuse(s, err)
	case !isCounts(counts):
		return Refuse(s, fault.Params("counts must be a PCollection<KV<string, int64>> or of another signed integer type, not %v", counts))
	case !windows.IsBatch(counts) || schema.Keeps != Nothing || schema.Ranked:
		return Refuse(s, fault.Params("tally.FromCounts needs the global window with its default trigger, and a schema that only counts"))
	}
	empty := emptyRuns(schema, params)
	return withEmpty(s, beam.ParDo(s, &fromCountsFn{Like: wire.Pack(empty.content)}, counts), empty)
}

func isCounts(col beam.PCollection) bool {
	if !col.IsValid() || !typex.IsKV(col.Type()) {
		return false
	}
	key, count := col.Type().Components()[0].Type(), col.Type().Components()[1].Type()
	return key == reflect.TypeFor[string]() && reflect.Zero(count).CanInt()
}

type fromCountsFn struct {
	Like wire.Packed[content]

	ctx       context.Context
	like      Runs
	collector *engine.Collector
	table     *engine.Table
}

func (fn *fromCountsFn) StartBundle(ctx context.Context, _ func(int, Runs)) (err error) {
	fn.like, err = decodeRuns(fn.Like)
	fn.ctx, fn.collector = ctx, engine.NewCollector(ctx, fn.like.content.Sorted.Config, assumedBundles)
	fn.table = fn.collector.NewTable()
	return fault.Mark(err)
}

func (fn *fromCountsFn) ProcessElement(key string, count beam.T, _ func(int, Runs)) error {
	fn.table.Put([]byte(key), reflect.ValueOf(count).Int())
	return fault.Mark(fn.table.Err())
}

func (fn *fromCountsFn) FinishBundle(emit func(int, Runs)) error {
	defer func() { fn.collector, fn.table = nil, nil }()
	if err := fn.table.Flush(); err != nil {
		return fault.Mark(err)
	}
	return fault.Mark(fn.like.emitCollected(fn.ctx, fn.collector, Totals{}, emit))
}
