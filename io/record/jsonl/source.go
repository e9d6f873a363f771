package jsonl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/beamtally/beamtally/fault"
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
	b.Records = append(b.Records, scan.Span{Start: uint32(start), End: uint32(end)})
	for i, value := range w.found {
		if value != record.Missing && !s.found[i].Load() {
			s.found[i].Store(true)
		}
		if value == null {
			value = record.Missing
		}
		b.Fields[i] = append(b.Fields[i], value)
	}
	if s.request.Values {
		w.addValues(start, end)
	}
}

func (s *source) Close() record.Stats {
	stats := s.text.Close()
	stats.Records = s.records.Load()
	stats.Table = record.Table{Shape: shape{}, Columns: s.columns, Found: map[string]bool{}}
	for i, field := range s.request.Fields {
		stats.Table.Found[field] = s.found[i].Load()
	}
	return stats
}

// shape is a [record.Shape]. It writes one value for each line.
type shape struct{}

func (shape) Dialect() record.Dialect { return record.Dialect{Format: "jsonl"} }

func (shape) Cells(text []byte, use func(column string, value []byte, isJSON bool)) error {
	isObject := EachMember(text, func(name, value []byte) bool {
		column := string(AppendDecoded(nil, name))
		if value[0] == '"' {
			use(column, AppendDecoded(nil, value[1:len(value)-1]), false)
		} else if string(value) != "null" {
			use(column, appendOneLine(nil, value), true)
		}
		return true
	})
	if !isObject {
		return fault.Input("the record %.100q is not an object, so it has no columns", text)
	}
	return nil
}

func (shape) AppendRow(dst, text []byte, countColumn string, count int64) []byte {
	switch {
	case countColumn == "":
		return append(appendOneLine(dst, text), '\n')
	case text[0] != '{':
		dst = append(appendOneLine(append(dst, `{"value":`...), text), ',')
	case skipSpace(text, 1) == len(text)-1:
		dst = append(dst, '{')
	default:
		dst = append(appendOneLine(dst, text[:len(text)-1]), ',')
	}
	return fmt.Appendf(dst, "%q:%d}\n", countColumn, count)
}

// appendOneLine drops the line ends of a value, which no string holds, and their indentation.
func appendOneLine(dst, text []byte) []byte {
	for {
		line, rest, more := bytes.Cut(text, []byte{'\n'})
		if !more {
			return append(dst, line...)
		}
		dst, text = append(dst, bytes.TrimSuffix(line, []byte{'\r'})...), rest[skipSpace(rest, 0):]
	}
}

func (shape) NewWriter(w io.Writer, _ string) (io.WriteCloser, error) {
	return record.NopCloser{Writer: w}, nil
}
