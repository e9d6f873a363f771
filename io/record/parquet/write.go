package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/beamtally/beamtally/internal/ahead"
)

// wholeFile stands in place of a count before a file that a [packer] has made.
const wholeFile = -1

// AppendRow puts the count and the record's size before it.
func (shape) AppendRow(dst, text []byte, _ string, count int64) []byte {
	return append(binary.AppendUvarint(binary.AppendVarint(dst, count), uint64(len(text))), text...)
}

func (s shape) NewWriter(w io.Writer, countColumn string) (io.WriteCloser, error) {
	p, err := s.parse()
	if err != nil {
		return nil, err
	}
	schema := p.schema
	if countColumn != "" {
		schema = parquet.NewSchema(schema.Name(), extended{schema, parquet.Group{countColumn: parquet.Int(64)}.Fields()[0]})
	}
	file := newFile(w, schema)
	for i := 0; countColumn == "" && i < len(s.Notes); i++ { // they would not describe one more column
		file.SetKeyValueMetadata(s.Notes[i].Key, s.Notes[i].Value)
	}
	return &writer{file: file, columns: p.columns, counts: countColumn != ""}, nil
}

func newFile(w io.Writer, schema *parquet.Schema) *parquet.Writer { //nolint:staticcheck // the generic one wants a Go type for its rows
	// In the library's own encoding for strings, pandas and Polars cannot read a categorical column.
	return parquet.NewWriter(w, schema, parquet.Compression(fastSnappy{&parquet.Snappy}), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain))
}

// fastSnappy takes half the time of the library's encoder, for pages that are a little larger.
type fastSnappy struct{ compress.Codec }

func (fastSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

// extended is a group with one more field, last.
type extended struct {
	parquet.Node
	last parquet.Field
}

func (e extended) Fields() []parquet.Field { return append(slices.Clip(e.Node.Fields()), e.last) }

// A writer gathers rows, has other goroutines encode them into small files, and joins those in order.
type writer struct {
	file    *parquet.Writer //nolint:staticcheck // the generic one wants a Go type for its rows
	columns []column
	counts  bool
	// rows are as AppendRow gives them.
	rows     []byte
	encoding []*ahead.Future[*encoder]
	idle     []*encoder
}

// cutRow takes apart what AppendRow has made.
func cutRow(rows []byte) (text []byte, count int64, rest []byte) {
	count, countWidth := binary.Varint(rows)
	size, sizeWidth := binary.Uvarint(rows[countWidth:])
	rows = rows[countWidth+sizeWidth:]
	return rows[:size], count, rows[size:]
}

// Write takes whole rows, as AppendRow gives them.
func (w *writer) Write(chunk []byte) (_ int, err error) {
	for rows := chunk; len(rows) > 0 && err == nil; {
		text, count, rest := cutRow(rows)
		if count != wholeFile {
			w.rows = append(w.rows, rows[:len(rows)-len(rest)]...)
		} else if err = w.flush(0); err == nil {
			err = w.join(text)
		}
		rows = rest
	}
	if err == nil && len(w.rows) >= packedSize {
		// An encoder holds its rows, its columns and its file.
		err = w.flush(int(ahead.Most(4 * packedSize)))
	}
	return len(chunk), err
}

// flush has the gathered rows encoded, and joins files until no more than so many are under way.
func (w *writer) flush(underWay int) error {
	if len(w.rows) > 0 {
		e := w.takeEncoder()
		e.rows, w.rows = w.rows, e.rows[:0]
		w.encoding = append(w.encoding, ahead.Start(func() (*encoder, error) { return e, e.encode() }))
	}
	for ; len(w.encoding) > underWay; w.encoding = w.encoding[1:] {
		e, err := w.encoding[0].Wait()
		if err == nil {
			err = w.join(e.file.bytes.Bytes())
		}
		if err != nil {
			return err
		}
		w.idle = append(w.idle, e)
	}
	return nil
}

func (w *writer) takeEncoder() (e *encoder) {
	if last := len(w.idle) - 1; last >= 0 {
		e, w.idle = w.idle[last], w.idle[:last]
		return e
	}
	return &encoder{columns: w.columns, counts: w.counts, file: newSmallFile(w.file.Schema())}
}

// join adds the rows of a file. The library copies its pages as they are, since it was written alike.
func (w *writer) join(content []byte) error {
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	for i := 0; err == nil && i < len(file.RowGroups()); i++ {
		_, err = w.file.WriteRowGroup(file.RowGroups()[i])
	}
	return err
}

func (w *writer) Close() error {
	if err := w.flush(0); err != nil {
		return err
	}
	return w.file.Close()
}

// toWrite returns a value as the library takes it.
func (c *column) toWrite(value []byte, repetition, definition byte) parquet.Value {
	r, d := int(repetition), int(definition)
	switch {
	case value == nil:
		return parquet.NullValue().Level(r, d, c.index)
	case c.kind == parquet.ByteArray:
		return parquet.ByteArrayValue(value).Level(r, d, c.index)
	case c.kind == parquet.Int64:
		return parquet.Int64Value(integer(value)).Level(r, d, c.index)
	}
	return c.kind.Value(value).Level(r, d, c.index)
}

// An encoder makes a small file of some rows.
type encoder struct {
	columns []column
	counts  bool
	rows    []byte
	file    *smallFile
}

func (e *encoder) encode() error {
	e.file.reset()
	writers := e.file.ColumnWriters()
	byColumn := make([][]parquet.Value, len(writers))
	for rest := e.rows; len(rest) > 0; {
		for n := 0; len(rest) > 0 && n < batchSize/4; n++ {
			text, count, after := cutRow(rest)
			r := rowReader{rest: text}
			for r.next() {
				byColumn[r.column] = append(byColumn[r.column], e.columns[r.column].toWrite(r.value, r.repetition, r.definition))
			}
			if last := len(e.columns); e.counts {
				byColumn[last] = append(byColumn[last], parquet.Int64Value(count).Level(0, 0, last))
			}
			rest = after
		}
		for i, to := range writers {
			if _, err := to.WriteRowValues(byColumn[i]); err != nil {
				return err
			}
			byColumn[i] = byColumn[i][:0]
		}
	}
	return e.file.Close()
}
