package tally

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/text/columns"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// An Emitter takes the keys of one goroutine. It copies what it needs, so the caller may
// reuse its buffers. An error in it ends the job after the current batch.
type Emitter struct {
	// The keys go into table or, if there is none, to element one by one.
	table   *engine.Table
	element func(key []byte, count int64, payload []byte)

	keeps           Keeping
	ranked, newKeys bool
	// lacksRecords is set if kept values are written as records, though those are not read.
	lacksRecords bool
	// marks is set by [Revisit].
	marks *markReader
	// ordered is set if the records' positions mean something.
	ordered bool
	// held has the values that the table has not copied yet, unless the batch has.
	held   []byte
	notes  []namedNote
	used   []string
	doubts map[string]int64
	// magnitude is for [Totals].
	magnitude float64
	err       error
}

type namedNote struct {
	phrase string
	Note
}

func newEmitter(schema Schema, table *engine.Table) *Emitter {
	lacksRecords := schema.Records && schema.Reads.FieldsOnly && schema.Keeps >= FirstValue
	return &Emitter{table: table, keeps: schema.Keeps, ranked: schema.Ranked, newKeys: schema.NewKeys, lacksRecords: lacksRecords}
}

// Add adds n to the count of a key. A job fails if its n add up to more than 9e18, without their signs.
func (e *Emitter) Add(key []byte, n int64) {
	if n != int64(int32(n)) {
		e.magnitude += math.Abs(float64(n))
	}
	switch {
	case e.keeps != Nothing || e.ranked:
		e.misused("Add")
	case e.table == nil:
		e.element(key, n, nil)
	case e.newKeys:
		e.table.PutNew(key, n)
	default:
		e.table.Put(key, n)
	}
}

// AddEach adds 1 for each of the keys within text. It is several times as fast as Add,
// above all with the text of a batch.
func (e *Emitter) AddEach(text []byte, keys []scan.Span) {
	if e.table != nil && e.keeps == Nothing && !e.ranked && !e.newKeys {
		e.table.Add(text, keys)
		return
	}
	for _, key := range keys {
		e.Add(key.In(text), 1)
	}
}

// Keep adds 1 to the count of a key, and offers r as the record to keep for it. The
// schema's Keeps says whether rank, which is compared by its bytes, and value are used.
func (e *Emitter) Keep(r record.Record, key, rank, value []byte) {
	position := uint64(1) // 0 is for exclusions
	if e.ordered {
		position = r.Position()
	}
	if e.keeps == FirstPosition && e.table != nil {
		e.table.PutFirst(key, 1, position, nil)
		return
	}
	start := len(e.held)
	switch {
	case e.keeps == Nothing:
		e.misused("Keep")
		return
	case e.keeps == FirstPosition:
		value = nil
	case e.lacksRecords && len(value) > 0:
		e.err = fault.Params("a job that keeps records cannot set FieldsOnly in tally.Schema.Reads")
		return
	case e.keeps == BestValue: // the engine compares positions first, so the real one comes later
		e.held = append(binary.BigEndian.AppendUint64(columns.Append(e.held, rank), position), value...)
		position, value = 0, e.held[start:]
	case !sharesMemory(value, r.Text()):
		e.held = append(e.held, value...)
		value = e.held[start:]
	}
	if e.table != nil {
		e.table.PutFirst(key, 1, position, value)
	} else {
		e.element(key, 1, append(binary.BigEndian.AppendUint64(nil, position), value...))
	}
}

// KeepEach is Keep for each record of a batch, with its text as the value and no rank. keys has one for each
// record, within text. It is faster than Keep.
func (e *Emitter) KeepEach(batch *record.Batch, text []byte, keys []scan.Span) {
	if (e.keeps == FirstPosition || e.keeps == FirstValue) && e.table != nil && e.ordered && !e.lacksRecords {
		e.table.AddFirst(batch, text, keys, e.keeps == FirstValue)
		return
	}
	for i, key := range keys {
		r := batch.Record(i)
		e.Keep(r, key.In(text), nil, r.Text())
	}
}

// Exclude takes a key out of any result that these runs are summed into. It is for a job that keeps
// something, in the global window.
func (e *Emitter) Exclude(key []byte) {
	if e.keeps == Nothing || e.table == nil {
		e.misused("Exclude")
		return
	}
	e.table.Exclude(key)
}

// sharesMemory reports whether two slices are cut from one array.
func sharesMemory(a, b []byte) bool {
	return cap(a) > 0 && cap(b) > 0 && &a[:cap(a)][cap(a)-1] == &b[:cap(b)][cap(b)-1]
}

// Rank adds a row to a result whose order is by rank, then by tie, and then by text.
// Rows that agree in all three become one.
func (e *Emitter) Rank(rank uint64, tie, text []byte, count int64) {
	if !e.ranked {
		e.misused("Rank")
		return
	}
	e.held = scan.AppendBytes(columns.Append(binary.BigEndian.AppendUint64(e.held[:0], rank), tie), text)
	e.table.PutNew(e.held, count)
}

// Note counts records under a phrase, such as "without a date". The totals get the count and the
// first such record, and a command's summary and a result's description show them.
func (e *Emitter) Note(phrase string, records ...record.Record) {
	if len(records) == 0 {
		return
	}
	at := 0
	for at < len(e.notes) && e.notes[at].phrase != phrase {
		at++
	}
	if at == len(e.notes) {
		e.notes = append(e.notes, namedNote{phrase: phrase})
	}
	note := &e.notes[at].Note
	for _, r := range records {
		note.Count += r.Times()
		if note.wouldTake(r.Position()) {
			note.offer(r.Position(), r.Readable())
		}
	}
}

// Doubt says of n of the counts that they may not be what the user wants. A command gives the
// warning if it holds for a tenth of all.
func (e *Emitter) Doubt(warning string, n int64) {
	if e.doubts == nil {
		e.doubts = map[string]int64{}
	}
	e.doubts[warning] += n
}

// Used says that the job has chosen a field by itself. The totals name it.
func (e *Emitter) Used(field string) {
	e.used = record.Union(e.used, []string{field})
}

func (e *Emitter) misused(method string) {
	if e.err == nil {
		e.err = fault.Params("tally.Emitter.%s does not agree with the Keeps and Ranked of the job's schema", method)
	}
}

// endBatch lets go of the batch's memory.
func (e *Emitter) endBatch() error {
	if e.table == nil {
		e.held = e.held[:0]
		return e.err
	}
	if e.keeps >= FirstValue {
		e.table.Settle()
		e.held = e.held[:0]
	}
	return cmp.Or(e.err, e.table.Err())
}

// takeNotes returns the notes since the last call.
func (e *Emitter) takeNotes() (totals Totals) {
	for _, note := range e.notes {
		totals.addNote(note.phrase, note.Note)
	}
	totals.Used, e.notes = e.used, e.notes[:0]
	totals.Doubts, e.doubts = e.doubts, nil
	totals.Magnitude, e.magnitude = e.magnitude, 0
	return totals
}
