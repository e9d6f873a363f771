package tally

import (
	"cmp"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/io/record"
)

// A worker is one goroutine's mapper, with the way out for its keys.
type worker struct {
	mapper Mapper
	// flusher is mapper, if that is one.
	flusher Flusher
	emit    *Emitter
	// rewritten is where the keys of a [Rewriter] go in the end. Otherwise it is emit.
	rewritten *Emitter
}

// newWorker returns one whose keys become runs.
func newWorker(job Job, collector *engine.Collector, ordered bool) (*worker, error) {
	w, rewriter, err := prepareWorker(job, ordered)
	if rewriter == nil {
		w.emit.table = collector.NewTable()
		return w, err
	}
	w.emit.table, w.rewritten.table = collector.NewRewritingTables(func(key []byte, count int64) {
		rewriter.Rewrite(key, count, w.rewritten)
	})
	return w, err
}

// newElementWorker returns one whose keys go to element at once.
func newElementWorker(job Job, ordered bool, element func(key []byte, count int64, payload []byte)) (*worker, error) {
	w, rewriter, err := prepareWorker(job, ordered)
	w.rewritten.element = element
	if rewriter != nil {
		w.emit.element = func(key []byte, count int64, _ []byte) { rewriter.Rewrite(key, count, w.rewritten) }
	}
	return w, err
}

func prepareWorker(job Job, ordered bool) (*worker, Rewriter, error) {
	mapper, err := job.NewMapper()
	w := &worker{mapper: mapper, emit: newEmitter(job.Schema(), nil)}
	w.emit.ordered, w.rewritten = ordered, w.emit
	w.flusher, _ = mapper.(Flusher)
	rewriter, rewrites := mapper.(Rewriter)
	if rewrites {
		w.rewritten = newEmitter(Schema{}, nil)
	}
	if rewrites && w.emit.keeps != Nothing {
		err = fault.Params("a tally.Rewriter only counts, so tally.Schema.Keeps must not be set")
	}
	return w, rewriter, err
}

func (w *worker) mapBatch(batch *record.Batch) error {
	if err := w.mapper.Map(batch, w.emit); err != nil {
		return err
	}
	return cmp.Or(w.emit.marks.err(), w.emit.endBatch())
}

// flush hands over all keys so far, and returns the notes.
func (w *worker) flush() (Totals, error) {
	if w.flusher != nil {
		if err := w.flusher.Flush(w.emit); err != nil {
			return Totals{}, err
		}
	}
	if w.emit.table != nil {
		if err := w.emit.table.Flush(); err != nil {
			return Totals{}, err
		}
	}
	totals := w.emit.takeNotes()
	totals.Add(w.rewritten.takeNotes())
	return totals, cmp.Or(w.emit.err, w.rewritten.err)
}
