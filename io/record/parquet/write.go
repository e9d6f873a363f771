package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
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
	return parquet.NewWriter(w, schema, parquet.Compression(fastSnappy{&parquet.Snappy}))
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

type writer struct {
	file    *parquet.Writer //nolint:staticcheck // the generic one wants a Go type for its rows
	columns []column
	counts  bool
	values  parquet.Row
	rows    []parquet.Row
	// held is about the size of the open row group.
	held int
}

// Write takes whole rows, as AppendRow gives them.
func (w *writer) Write(chunk []byte) (int, error) {
	for rest := chunk; len(rest) > 0; {
		count, countWidth := binary.Varint(rest)
		size, sizeWidth := binary.Uvarint(rest[countWidth:])
		text := rest[countWidth+sizeWidth:][:size]
		rest = rest[countWidth+sizeWidth+len(text):]
		if count != wholeFile {
			w.addRow(text, count)
		} else if err := w.join(text); err != nil {
			return 0, err
		}
	}
	return len(chunk), w.writeRows()
}

func (w *writer) addRow(text []byte, count int64) {
	first := len(w.values)
	w.values, w.held = decodeRow(w.values, text, w.columns), w.held+len(text)
	if w.counts {
		w.values = append(w.values, parquet.Int64Value(count).Level(0, 0, len(w.columns)))
	}
	w.rows = append(w.rows, w.values[first:])
}

func (w *writer) writeRows() error {
	const rowGroupSize = 16 << 20
	_, err := w.file.WriteRows(w.rows)
	w.values, w.rows = w.values[:0], w.rows[:0]
	if err == nil && w.held >= rowGroupSize {
		w.held, err = 0, w.file.Flush()
	}
	return err
}

// join adds the rows of a file. The library copies its pages as they are, since it was written alike.
func (w *writer) join(content []byte) error {
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err == nil {
		err = w.writeRows()
	}
	for i := 0; err == nil && i < len(file.RowGroups()); i++ {
		_, err = w.file.WriteRowGroup(file.RowGroups()[i])
	}
	return err
}

func (w *writer) Close() error { return w.file.Close() }
