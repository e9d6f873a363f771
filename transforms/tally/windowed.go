package tally

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/windows"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/text/columns"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/lines"
	"github.com/beamtally/beamtally/io/textfile"
)

// Outside the global window, or with a trigger, a bundle cannot emit runs.
// Each key then becomes an element of its own, for Beam's combine, which knows how windows
// merge and panes fire. In fixed windows, [sumWithinBundles] first makes those elements fewer.
//
// An entry is a key's count as eight bytes, and then its payload, if it has one.

func init() {
	wire.Register2x1((*countLineFn).ProcessElement)
	wire.Register3x1((*entriesFn).ProcessElement)
	register.Function2x1(addCounts)
	register.Function2x1(addEntries)
	register.Function2x2(toEntry)
	register.Function2x2(toOneGroup)
	wire.Register3x0((*finishFn).ProcessElement)
	wire.RegisterFn[gatherFn]()
	register.Emitter2[[]byte, []byte]()
	register.Iter1[[]byte]()
}

// combineEach does a job, and returns a PCollection<KV<[]byte, []byte>> of keys and entries.
func combineEach(s beam.Scope, input beam.PCollection, packed wire.Packed[plan], schema Schema) beam.PCollection {
	if windows.IsFixed(input) {
		return beam.CombinePerKey(s, addEntries, sumWithinBundles(s, input, packed))
	}
	if schema.Keeps == Nothing && !textfile.IsSplits(input) {
		return beam.ParDo(s, toEntry, beam.CombinePerKey(s, addCounts, beam.ParDo(s, &countLineFn{Plan: packed}, input)))
	}
	return beam.CombinePerKey(s, addEntries, beam.ParDo(s, &entriesFn{Plan: packed, Ordered: textfile.IsSplits(input)}, input))
}

// elementMapper does a job for one element at a time.
type elementMapper struct {
	query    record.Query
	worker   *worker
	line     *lines.Strings
	position uint64
	memory   int64
}

func newElementMapper(packed wire.Packed[plan], ordered bool, element func(key []byte, count int64, payload []byte)) (*elementMapper, error) {
	p, err := packed.Unpack()
	if err != nil {
		return nil, err
	}
	m := &elementMapper{query: p.Job.Schema().Reads, memory: p.Params.Budget()}
	if m.worker, err = newElementWorker(p.Job, ordered, element); err == nil && !ordered {
		m.line, err = lines.NewStrings(m.query)
	}
	return m, fault.Mark(err)
}

func (m *elementMapper) mapElement(ctx context.Context, element beam.T) error {
	if line, ok := element.(string); ok {
		return m.mapLine(line)
	}
	return m.finish(record.NewReader(element.(textfile.Split), m.query).Each(ctx, m.worker.mapBatch))
}

func (m *elementMapper) mapLine(line string) (err error) {
	m.line.Reset()
	m.line.Append(line)
	_, m.position, err = m.line.Deliver(m.position, m.worker.mapBatch)
	return m.finish(err)
}

func (m *elementMapper) finish(err error) error {
	if err == nil && m.worker.flusher != nil {
		_, err = m.worker.flush()
	}
	if err = cmp.Or(err, m.worker.rewritten.err); err != nil {
		return fault.Mark(err)
	}
	return nil
}

// countLineFn is entriesFn for the usual case, in which a plain count is faster.
type countLineFn struct {
	Plan   wire.Packed[plan]
	mapper *elementMapper
	line   string
	emit   func(string, int64)
}

func (fn *countLineFn) Setup() (err error) {
	fn.mapper, err = newElementMapper(fn.Plan, false, func(key []byte, count int64, _ []byte) {
		if string(key) == fn.line { // which saves a copy
			fn.emit(fn.line, count)
		} else {
			fn.emit(string(key), count)
		}
	})
	return err
}

func (fn *countLineFn) ProcessElement(line string, emit func(string, int64)) error {
	fn.line, fn.emit = line, emit
	return fn.mapper.mapLine(line)
}

type entriesFn struct {
	Plan    wire.Packed[plan]
	Ordered bool
	mapper  *elementMapper
	emit    func(key, entry []byte)
}

func (fn *entriesFn) Setup() (err error) {
	fn.mapper, err = newElementMapper(fn.Plan, fn.Ordered, func(key []byte, count int64, payload []byte) {
		fn.emit(bytes.Clone(key), newEntry(count, payload))
	})
	return err
}

func (fn *entriesFn) ProcessElement(ctx context.Context, element beam.T, emit func(key, entry []byte)) error {
	fn.emit = emit
	return fn.mapper.mapElement(ctx, element)
}

func newEntry(count int64, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, numberSize+len(payload)), uint64(count)), payload...)
}

func cutEntry(entry []byte) (count int64, payload []byte) {
	return int64(binary.BigEndian.Uint64(entry)), entry[numberSize:]
}

func addCounts(a, b int64) int64 { return a + b }

func toEntry(key string, count int64) ([]byte, []byte) { return []byte(key), newEntry(count, nil) }

func addEntries(a, b []byte) []byte {
	countA, payloadA := cutEntry(a)
	countB, payloadB := cutEntry(b)
	if bytes.Compare(payloadB, payloadA) < 0 {
		payloadA = payloadB
	}
	return newEntry(countA+countB, payloadA)
}

// finishFn turns entries into what [Counts] would give.
type finishFn struct {
	Keeps    Keeping
	MinCount int64
}

func (fn *finishFn) ProcessElement(text, entry []byte, emit func(string, int64)) {
	count, payload := cutEntry(entry)
	if fn.Keeps >= FirstValue {
		text = keptIn(payload, fn.Keeps)[numberSize:]
	}
	if fn.MinCount == 0 || count >= fn.MinCount {
		emit(string(text), count)
	}
}

// gather turns the entries of each window into runs.
func gather(s beam.Scope, entries beam.PCollection, schema Schema, params Params) beam.PCollection {
	grouped := beam.GroupByKey(s, beam.ParDo(s, toOneGroup, entries))
	return beam.ParDo(s, &gatherFn{Like: wire.Pack(emptyRuns(schema, params).content)}, grouped)
}

func toOneGroup(key, entry []byte) (int, []byte) {
	return 0, append(columns.Append(nil, key), entry...)
}

type gatherFn struct {
	Like wire.Packed[content]
	like Runs
}

func (fn *gatherFn) Setup() (err error) {
	fn.like, err = decodeRuns(fn.Like)
	return fault.Mark(err)
}

func (fn *gatherFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool, emit func(int, Runs)) error {
	collector := engine.NewCollector(ctx, fn.like.content.Sorted.Config, assumedBundles)
	table := collector.NewTable()
	for keyAndEntry := []byte(nil); next(&keyAndEntry); keyAndEntry = nil {
		key, entry := columns.Cut(keyAndEntry)
		count, payload := cutEntry(entry)
		table.PutRecord(key, count, payload)
	}
	if err := table.Flush(); err != nil {
		return fault.Mark(err)
	}
	return fault.Mark(fn.like.emitCollected(ctx, collector, Totals{}, emit))
}
