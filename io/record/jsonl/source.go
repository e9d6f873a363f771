package jsonl

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// source is the values of a range whose form is known.
type source struct {
	text             *blocks.Reader
	request          record.Request
	position         uint64
	oneLine, inArray bool
	columns          []string
	// fields holds those of the request, and then any that it has picked.
	fields []string
	picked string

	found   []atomic.Bool
	records atomic.Int64
}

// A batch stays in the cache between its parsing and its use.
const batchSize, batchBytes = 256, 128 << 10

// walkers are large, and a job may read a great many files.
var walkers = sync.Pool{New: func() any { return &walker{} }}

func (s *source) Each(ctx context.Context, use func(*record.Batch) error) error {
	w, b := walkers.Get().(*walker), &record.Batch{Member: s.picked}
	defer walkers.Put(w)
	w.oneLine, w.commas = s.oneLine, s.inArray
	w.lookFor(s.fields, b)
	return s.text.Each(ctx, func(block *blocks.Block) error {
		text := block.Text
		b.Text, b.Position = text, s.position+uint64(block.Offset)
		b.Reset(len(text), len(s.fields))
		deliver := func() error {
			s.records.Add(int64(len(b.Records)))
			defer b.Reset(len(text), len(s.fields))
			if len(b.Records) == 0 {
				return nil
			}
			s.noteFound(b)
			return use(b)
		}
		err := w.walk(text, func(start, end int) error {
			s.add(w, start, end)
			if len(b.Records) < batchSize && len(b.Text)-len(text) < batchBytes {
				return nil
			}
			return deliver()
		})
		if damaged, ok := errors.AsType[damage](err); ok {
			return s.text.Explain(ctx, block, damaged.at, damaged.error)
		}
		if err == nil {
			err = deliver()
		}
		block.Text = b.Text // which may have grown
		return err
	})
}

func (s *source) add(w *walker, start, end int) {
	b := w.batch
	whole := scan.Span{Start: uint32(start), End: uint32(end)}
	if !s.oneLine {
		b.Positions = append(b.Positions[:len(b.Records)], b.Position+uint64(start))
	}
	if size := len(b.Text); !s.oneLine && !s.request.FieldsOnly && bytes.IndexByte(whole.In(w.text), '\n') >= 0 {
		b.Text = appendOneLine(b.Text, whole.In(w.text))
		whole = b.Since(size)
	}
	b.Records = append(b.Records, whole)
	for i, value := range w.found {
		if i >= len(w.found)-s.request.Unpacked && w.holdsOthers(value) {
			w.addValues(int(value.Start), int(value.End))
			value = null
		} else if size := len(b.Text); !s.oneLine && w.holdsOthers(value) { // as it is in the record
			b.Text = appendOneLine(b.Text, value.In(w.text))
			value = b.Since(size)
		}
		b.Fields[i] = append(b.Fields[i], value)
	}
	if s.request.Values {
		w.addValues(start, end)
	}
	if s.request.Values || s.request.Unpacked > 0 {
		b.ValueEnds = append(b.ValueEnds, len(b.Values))
	}
}

// noteFound notes which fields are there. A null is, though it then counts as missing.
func (s *source) noteFound(b *record.Batch) {
	for field, values := range b.Fields {
		var all uint32
		for i, value := range values {
			if all |= value.End; value == null {
				values[i] = record.Missing
			}
		}
		if all != 0 && !s.found[field].Load() {
			s.found[field].Store(true)
		}
	}
}

func (s *source) Close() record.Stats {
	stats := s.text.Close()
	stats.Records = s.records.Load()
	stats.Table = record.Table{Shape: shape{}, Columns: s.columns}
	for i, field := range s.request.Fields {
		stats.Table.SetFound(field, s.found[i].Load())
	}
	return stats
}
