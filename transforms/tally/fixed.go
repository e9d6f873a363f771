package tally

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/io/textfile"
)

func init() {
	register.Function2x2(atEndOfWindow)
	wire.Register3x1((*bundleEntriesFn).ProcessElement)
	register.Emitter3[beam.EventTime, []byte, []byte]()
}

// sumWithinBundles does a job in fixed windows, and returns keys and entries that each bundle has summed.
//
// What a bundle emits at its end is in the global window. So the input goes there first, with
// timestamps that bring each entry back to its own window.
func sumWithinBundles(s beam.Scope, input beam.PCollection, packed wire.Packed[plan]) beam.PCollection {
	global := beam.WindowInto(s, window.NewGlobalWindows(), beam.ParDo(s, atEndOfWindow, input))
	entries := beam.ParDo(s, &bundleEntriesFn{Plan: packed, Ordered: textfile.IsSplits(input)}, global)
	return beam.WindowInto(s, input.WindowingStrategy().Fn, entries)
}

// atEndOfWindow is needed because a timestamp may have been moved out of its element's window.
func atEndOfWindow(w beam.Window, element beam.T) (beam.EventTime, beam.T) {
	return w.MaxTimestamp(), element
}

// bundleEntriesFn is entriesFn with a table, whose keys start with their timestamps.
type bundleEntriesFn struct {
	Plan    wire.Packed[plan]
	Ordered bool

	mapper *elementMapper
	// ctx is kept here because, as an argument, it would cost Beam time on each element.
	ctx   context.Context
	table *engine.Table
	key   []byte
	emit  func(at beam.EventTime, key, entry []byte)
}

func (fn *bundleEntriesFn) Setup() (err error) {
	fn.mapper, err = newElementMapper(fn.Plan, fn.Ordered, func(key []byte, count int64, payload []byte) {
		fn.key = scan.AppendBytes(fn.key[:numberSize], key)
		fn.table.PutRecord(fn.key, count, payload)
	})
	return err
}

func (fn *bundleEntriesFn) StartBundle(ctx context.Context, _ func(at beam.EventTime, key, entry []byte)) {
	fn.ctx = ctx
	fn.table = engine.NewPassingTable(fn.mapper.memory/assumedBundles, func(key []byte, count int64, payload []byte) {
		fn.emit(beam.EventTime(binary.BigEndian.Uint64(key)), bytes.Clone(key[numberSize:]), newEntry(count, payload))
	})
}

func (fn *bundleEntriesFn) ProcessElement(at beam.EventTime, element beam.T, emit func(at beam.EventTime, key, entry []byte)) error {
	fn.key, fn.emit = binary.BigEndian.AppendUint64(fn.key[:0], uint64(at)), emit
	return fn.mapper.mapElement(fn.ctx, element)
}

func (fn *bundleEntriesFn) FinishBundle(emit func(at beam.EventTime, key, entry []byte)) error {
	table := fn.table
	fn.table, fn.emit = nil, emit
	return fault.Mark(table.Flush())
}
