package tally

import (
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"math"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/windows"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/textfile"
)

func init() {
	wire.RegisterFn[marksFn]()
	wire.RegisterFn[revisitFn]()
	register.Iter1[record.Split]()
}

// AppendPosition appends a record's position to a key, such that keys sort by it.
func AppendPosition(key []byte, position uint64) []byte {
	return binary.BigEndian.AppendUint64(key, position)
}

// CutPosition returns the position that a key starts with, and the rest of the key.
func CutPosition(key []byte) (position uint64, rest []byte) {
	return binary.BigEndian.Uint64(key), key[numberSize:]
}

// Marked is what a job has decided about some records, for [Revisit] to find while it reads
// the input again. So large records need not pass through the tables.
type Marked struct{ index beam.PCollection }

// Marks takes what a [Pass] has put into [FirstPart]. Each key must start with a record's position.
func Marks(s beam.Scope, runs beam.PCollection) Marked {
	s = s.Scope("tally.Marks")
	return Marked{beam.ParDo(s, &marksFn{}, Sum(s, runs))}
}

type marksFn struct{}

func (*marksFn) ProcessElement(ctx context.Context, part int, runs Runs) (Runs, error) {
	if part != 0 || runs.Schema().Keeps != Nothing {
		return runs, fault.Mark(fault.Params("tally.Marks takes what a pass has put into tally.FirstPart"))
	}
	var index engine.Index
	err := runs.Reserve(ctx, func(ctx context.Context) (err error) {
		index, err = runs.content.Sorted.Index(ctx)
		return err
	})
	runs.content.Sorted.List, runs.content.Index = nil, &index
	return runs, fault.Mark(err)
}

func needSplits(col beam.PCollection) error {
	if !col.IsValid() || !textfile.IsSplits(col) || !windows.IsBatch(col) {
		return fault.Params("only files can be read again, so this takes the splits of textfile.Splits in the global window, not %v", col)
	}
	return nil
}

func joinSplits(next func(*record.Split) bool) []record.Split {
	var all []record.Split
	for split := (record.Split{}); next(&split); split = (record.Split{}) {
		all = append(all, split)
	}
	return record.Join(all)
}

// Revisit is [Run] for a job that calls [Emitter.Marks]. splits is what [Rereadable] has returned.
func Revisit(s beam.Scope, splits beam.PCollection, marked Marked, job Job, params Params) beam.PCollection {
	s = s.Scope("tally.Revisit")
	packed, err := pack(job, params)
	if err = cmp.Or(err, needSplits(splits)); err != nil {
		return Refuse(s, err)
	}
	// A runner would otherwise fuse this with the first read, and hold it up.
	return beam.ParDo(s, &revisitFn{Plan: packed}, beam.Reshuffle(s, splits), beam.SideInput{Input: marked.index})
}

type revisitFn struct{ Plan wire.Packed[plan] }

func (fn *revisitFn) ProcessElement(ctx context.Context, split record.Split, marks Runs, emit func(int, Runs)) error {
	plain := &splitsFn{Plan: fn.Plan, marks: &marks.content}
	if err := plain.Setup(); err != nil {
		return err
	}
	return plain.read(ctx, split, nil, emit)
}

// Marks yields the keys that start with r's position, without that, in order. Each is valid until the
// next. It is for a job of [Revisit].
func (e *Emitter) Marks(r record.Record) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		m, position := e.marks, r.Position()
		if m == nil {
			e.err = cmp.Or(e.err, fault.Params("tally.Emitter.Marks is for a job of tally.Revisit"))
			return
		}
		for m.moveTo(position); m.position == position && yield(m.Key[numberSize:]); {
			m.next()
		}
	}
}

// A markReader finds the marks of records, fastest if those come in order.
type markReader struct {
	*engine.Seeker
	// position is that of the current mark, and asked that of the last record.
	position, asked uint64
}

func (c *content) newMarkReader(ctx context.Context, index engine.Index) *markReader {
	return &markReader{Seeker: index.NewSeeker(ctx, c.Sorted.Config.Storage), asked: math.MaxUint64}
}

// moveTo goes to the first mark at or after a position.
func (m *markReader) moveTo(position uint64) {
	if position <= m.asked || position > m.position {
		var key [numberSize]byte
		m.Seek(AppendPosition(key[:0], position))
		m.settle()
	}
	m.asked = position
}

func (m *markReader) next() {
	m.Next()
	m.settle()
}

func (m *markReader) settle() {
	m.position = math.MaxUint64
	if len(m.Key) >= numberSize {
		m.position = binary.BigEndian.Uint64(m.Key)
	}
}

func (m *markReader) err() error {
	if m == nil {
		return nil
	}
	return m.Err()
}
