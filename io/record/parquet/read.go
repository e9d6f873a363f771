package parquet

import (
	"errors"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/parquet-go/parquet-go"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

const batchSize = 512

var errFewerValues = errors.New("a column has fewer values than there are rows")

func (s *source) read(g group, use func(*record.Batch) error) error {
	isRepeated := func(at int) bool { return s.columns[at].repeated }
	b := &record.Batch{Position: s.File.Position}
	fill, closeAll := s.byRows(g, b)
	if s.request.FieldsOnly && !s.request.Values && len(s.asked) > 0 && !slices.ContainsFunc(s.asked, isRepeated) {
		closeAll()
		fill, closeAll = s.byColumns(g, b)
	}
	defer closeAll()
	for row := int64(0); row < g.NumRows(); {
		b.Text = append(b.Text[:0], ' ') // no value may start at 0, where it could be taken for Missing
		b.Reset(1, len(s.asked))
		if err := fill(int(min(g.NumRows()-row, batchSize))); err != nil {
			return err
		}
		if len(b.Text) > blocks.LargestMaxLine {
			return fault.Limit("%d rows hold more than the limit of %s", len(b.Records), humanize.IBytes(blocks.LargestMaxLine))
		}
		b.Text, b.Positions = slices.Grow(b.Text, blocks.Slack), b.Positions[:0]
		for range b.Records {
			b.Positions, row = append(b.Positions, s.File.Position+uint64(g.firstRow+row)), row+1
		}
		if err := use(b); err != nil {
			return err
		}
	}
	return nil
}

// byColumns reads only the fields. The first of them stands for the whole record.
func (s *source) byColumns(g group, b *record.Batch) (fill func(rows int) error, closeAll func()) {
	var readers []*columnReader
	for _, at := range s.asked {
		readers = append(readers, newColumnReader(s.columns[at], g.ColumnChunks()[at]))
	}
	fill = func(rows int) (err error) {
		for i, r := range readers {
			if b.Fields[i], err = r.read(b, b.Fields[i], rows); err != nil {
				return err
			}
		}
		b.Records = append(b.Records, b.Fields[0]...)
		return nil
	}
	return fill, func() {
		for _, r := range readers {
			_ = r.Close() // it was only read
		}
	}
}

// A columnReader reads a column that has one value for each row.
type columnReader struct {
	parquet.ColumnChunkValueReader
	column column
	values [batchSize]parquet.Value
}

func newColumnReader(c column, chunk parquet.ColumnChunk) *columnReader {
	return &columnReader{ColumnChunkValueReader: parquet.NewColumnChunkValueReader(chunk), column: c}
}

// read puts the next values after the batch's text, and appends their spans.
func (r *columnReader) read(b *record.Batch, spans []scan.Span, rows int) ([]scan.Span, error) {
	for rows > 0 {
		n, err := r.ReadValues(r.values[:rows])
		for i := range r.values[:n] {
			span := record.Missing
			if size, v := len(b.Text), &r.values[i]; r.column.isText && !v.IsNull() {
				b.Text = append(b.Text, v.ByteArray()...)
				span = b.Since(size)
			} else if !v.IsNull() {
				b.Text = r.column.appendText(b.Text, *v)
				span = b.Since(size)
			}
			spans = append(spans, span)
		}
		rows -= n
		if errors.Is(err, io.EOF) && rows > 0 {
			return nil, errFewerValues
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return spans, nil
}

// byRows reads all columns.
func (s *source) byRows(g group, b *record.Batch) (fill func(rows int) error, closeAll func()) {
	reader, buffer := g.Rows(), make([]parquet.Row, batchSize/4)
	byColumn, position := make([][]parquet.Value, len(s.columns)), s.File.Position+uint64(g.firstRow)
	fill = func(rows int) error {
		n, err := reader.ReadRows(buffer[:min(rows, len(buffer))])
		if errors.Is(err, io.EOF) && n > 0 {
			err = nil
		}
		for _, row := range buffer[:n] {
			if len(s.asked) > 0 {
				row.Range(func(column int, values []parquet.Value) bool {
					byColumn[column] = values
					return true
				})
			}
			s.addRow(b, row, byColumn, !s.request.FieldsOnly && (s.request.Wanted == nil || s.request.Wanted(position)))
			position++
		}
		if n == 0 && err == nil {
			return errFewerValues
		}
		return err
	}
	return fill, func() { _ = reader.Close() }
}

func (s *source) addRow(b *record.Batch, row parquet.Row, byColumn [][]parquet.Value, withText bool) {
	size := len(b.Text)
	if withText {
		b.Text = appendRow(b.Text, row)
	}
	b.Records = append(b.Records, b.Since(size))
	for i, at := range s.asked {
		var present bool
		size, span := len(b.Text), record.Missing
		b.Text, present = s.columns[at].appendValues(b.Text, byColumn[at])
		if present {
			span = b.Since(size)
		}
		b.Fields[i] = append(b.Fields[i], span)
	}
	if !s.request.Values {
		return
	}
	for _, v := range row {
		if size := len(b.Text); !v.IsNull() {
			b.Text = s.columns[v.Column()].appendText(b.Text, v)
			b.Values = append(b.Values, b.Since(size))
		}
	}
	b.ValueEnds = append(b.ValueEnds, len(b.Values))
}
