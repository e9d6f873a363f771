package tally

import (
	"context"
	"encoding/binary"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/text/columns"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

func init() {
	wire.RegisterFn[countsFn]()
	wire.RegisterFn[keysFn]()
	register.Emitter2[string, int64]()
	register.Emitter1[string]()
}

// Rows goes through some keys of summed runs in order. What it returns is valid until the
// next call of Next, and must not be changed.
type Rows struct {
	records *engine.Records
	keeps   Keeping
	ranked  bool
	files   []record.File
}

func (s Schema) rows(records *engine.Records) *Rows {
	return &Rows{records: records, keeps: s.Keeps, ranked: s.Ranked}
}

// The size of a rank, and of a position.
const numberSize = 8

// Next moves to the next row, and reports whether there is one.
func (r *Rows) Next() bool { return r.records.Next() }

// Key returns the key, which for a ranked row includes its rank.
func (r *Rows) Key() []byte { return r.records.Key }

// Count returns the sum of the key's counts.
func (r *Rows) Count() int64 { return r.records.Count }

// Text returns what stands for the key in a result: the kept value, the text of a ranked
// row, or else the key.
func (r *Rows) Text() []byte {
	if r.keeps < FirstValue && !r.ranked {
		return r.records.Key
	}
	return r.otherText()
}

func (r *Rows) otherText() []byte {
	if r.ranked {
		return columns.Skip(r.records.Key[numberSize:])
	}
	return keptIn(r.records.Payload, r.keeps)[numberSize:]
}

// Position returns that of the kept record, or 0 if the job keeps nothing.
func (r *Rows) Position() uint64 {
	if r.keeps == Nothing {
		return 0
	}
	return binary.BigEndian.Uint64(keptIn(r.records.Payload, r.keeps))
}

// Locate returns the file that holds a position, and the offset there, in a pass of [RekeyWithFiles].
func (r *Rows) Locate(position uint64) (record.File, int64) { return record.Locate(r.files, position) }

// keptIn returns the position and the value within a payload.
func keptIn(payload []byte, keeps Keeping) []byte {
	if keeps == BestValue {
		return columns.Skip(payload[numberSize:])
	}
	return payload
}

var errNotSummed = fault.Params("the runs have not been summed, so a key could come twice; give them to tally.Sum first")

// A Rendering says how rows become bytes.
type Rendering struct {
	// Append appends one row. It is called from several goroutines at once.
	Append func(dst, text []byte, count int64) []byte
	// First, if set, is the text of a row that comes before all others. That takes a second merge.
	First string
	// Repeat appends each row as many times as its count says.
	Repeat bool
	// Unchanged says that Append only puts records in their own shape, and adds nothing.
	Unchanged bool
	// Write gets whole rows in order, on the caller's goroutine.
	Write func([]byte) error
}

// Render merges summed runs on all cores, and returns their totals. It is for a transform
// that writes a part without an element for each key, within [Runs.Reserve].
func (r Runs) Render(ctx context.Context, how Rendering) (Totals, error) {
	c, progress := r.content, meter.Of(ctx)
	if !c.Summed {
		return Totals{}, errNotSummed
	}
	if c.Selection != nil {
		return c.renderSelection(ctx, how)
	}
	if how.First != "" && !c.Schema.Ranked {
		return r.renderWithFirst(ctx, how)
	}
	var written atomic.Int64
	render := func(records *engine.Records, out *engine.Output) error {
		written.Add(how.render(c.Schema.rows(records), out))
		return nil
	}
	merged, err := c.Sorted.Merge(ctx, engine.Merge{
		NewRenderer: func() engine.Renderer { return render }, Write: how.Write, MinCount: c.Schema.MinCount,
		Progress: func(decoded int64) { progress.Merged.Add(decoded) },
	})
	totals := c.totalsWith(merged)
	totals.Written = written.Load()
	return totals, err
}

func (r Runs) renderWithFirst(ctx context.Context, how Rendering) (totals Totals, err error) {
	for _, wantFirst := range []bool{true, false} {
		some := how
		some.First, some.Append = "", func(dst, text []byte, count int64) []byte {
			if (string(text) == how.First) != wantFirst {
				return dst
			}
			return how.Append(dst, text, count)
		}
		if totals, err = r.Render(ctx, some); err != nil {
			break
		}
	}
	return totals, err
}

func (how *Rendering) render(rows *Rows, out *engine.Output) (written int64) {
	for rows.Next() {
		times := int64(1)
		if how.Repeat {
			times = rows.Count()
		}
		for ; times > 0; times-- {
			out.Bytes = how.Append(out.Bytes, rows.Text(), rows.Count())
			written++
			if !out.Proceed() {
				return written
			}
		}
	}
	return written
}

// totalsWith adds what a merge has found. Ranked keys were counted before they were ranked.
func (c content) totalsWith(merged engine.Totals) Totals {
	totals := c.Totals
	if !c.Schema.Ranked {
		totals.Distinct, totals.Records = merged.Distinct, merged.Counted
	}
	return totals
}

// each calls visit with the text and count of each row in order, on the caller's goroutine.
func (r Runs) each(ctx context.Context, visit func(text string, count int64)) error {
	const header = 12
	_, err := r.Render(ctx, Rendering{
		Append: func(dst, text []byte, count int64) []byte {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(count))
			return scan.AppendBytes(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text)
		},
		Write: func(chunk []byte) error {
			for len(chunk) > 0 {
				end := header + binary.LittleEndian.Uint32(chunk[8:])
				visit(string(chunk[header:end]), int64(binary.LittleEndian.Uint64(chunk)))
				chunk = chunk[end:]
			}
			return nil
		},
	})
	return fault.Mark(err)
}

// Counts turns summed runs into a PCollection<KV<string, int64>>.
func Counts(s beam.Scope, summed beam.PCollection) beam.PCollection {
	s = s.Scope("tally.Counts")
	return beam.ParDo(s, &countsFn{}, needRuns(s, "tally.Counts", summed))
}

type countsFn struct{}

func (*countsFn) ProcessElement(ctx context.Context, _ int, runs Runs, emit func(string, int64)) error {
	return runs.each(ctx, emit)
}

// Keys turns summed runs into a PCollection<string> that has each key once.
func Keys(s beam.Scope, summed beam.PCollection) beam.PCollection {
	s = s.Scope("tally.Keys")
	return beam.ParDo(s, &keysFn{}, needRuns(s, "tally.Keys", summed))
}

type keysFn struct{}

func (*keysFn) ProcessElement(ctx context.Context, _ int, runs Runs, emit func(string)) error {
	return runs.each(ctx, func(key string, _ int64) { emit(key) })
}
