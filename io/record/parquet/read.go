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

// A batch has at most so many rows, and fewer if they hold more than about so many bytes.
const batchSize, batchBytes = 512, 1 << 20

var errFewerValues = errors.New("a column has fewer values than there are rows")

func (s *source) read(g group, use func(*record.Batch) error) error {
	b := &record.Batch{Position: s.File.Position}
	needed, open := s.allColumns(), s.byColumns
	if s.request.FieldsOnly && !s.request.Values && len(s.asked) > 0 {
		needed, open = s.asked, s.byFields
	}
	if slices.ContainsFunc(needed, func(at int) bool { return s.columns[at].repeated }) {
		open = s.byRows
	}
	fill, closeAll := open(g, b)
	defer closeAll()
	for row := int64(0); row < g.NumRows(); {
		b.Text = append(b.Text[:0], ' ') // no value may start at 0, where it could be taken for Missing
		b.Reset(1, len(s.asked))
		if err := fill(s.File.Position + uint64(g.firstRow+row)); err != nil {
			return err
		}
		if len(b.Text) > blocks.LargestMaxLine {
			return fault.Limit("a row holds more than the limit of %s", humanize.IBytes(blocks.LargestMaxLine))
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

func (s *source) allColumns() []int {
	all := make([]int, len(s.columns))
	for i := range all {
		all[i] = i
	}
	return all
}

func (s *source) wantsText(position uint64) bool {
	return !s.request.FieldsOnly && (s.request.Wanted == nil || s.request.Wanted(position))
}

// byFields is byColumns for only the fields. The first of them stands for the whole record.
func (s *source) byFields(g group, b *record.Batch) (fill func(position uint64) error, closeAll func()) {
	flat := newFlatColumns(g, s.asked)
	return func(uint64) error {
		if _, err := flat.next(); err != nil {
			return err
		}
		for i, at := range s.asked {
			b.Fields[i] = s.columns[at].appendSpans(b.Fields[i], b, flat.values[i])
		}
		b.Records = append(b.Records, b.Fields[0]...)
		return nil
	}, flat.close
}

// byColumns is for columns without lists. fill adds some rows, of which the first is at a position.
func (s *source) byColumns(g group, b *record.Batch) (fill func(position uint64) error, closeAll func()) {
	flat := newFlatColumns(g, s.allColumns())
	return func(position uint64) error {
		rows, err := flat.next()
		if err != nil {
			return err
		}
		for row := range rows {
			s.addFlatRow(b, flat.values, row, s.wantsText(position+uint64(row)))
		}
		for i, at := range s.asked {
			b.Fields[i] = s.columns[at].appendSpans(b.Fields[i], b, flat.values[at])
		}
		return nil
	}, flat.close
}

// appendSpans puts the values after the batch's text, and appends their spans.
func (c *column) appendSpans(spans []scan.Span, b *record.Batch, values []parquet.Value) []scan.Span {
	text := b.Text
	for i := range values {
		size, v := len(text), &values[i]
		switch {
		case v.IsNull():
			spans = append(spans, record.Missing)
			continue
		case c.isText:
			text = append(text, v.ByteArray()...)
		default:
			text = c.appendText(text, *v)
		}
		spans = append(spans, record.SpanOf(size, len(text)))
	}
	b.Text = text
	return spans
}

func (s *source) addFlatRow(b *record.Batch, byColumn [][]parquet.Value, row int, withText bool) {
	text := b.Text
	for at := 0; withText && at < len(byColumn); at++ {
		text = appendValue(text, &byColumn[at][row], min(at, 1))
	}
	b.Records, b.Text = append(b.Records, record.SpanOf(len(b.Text), len(text))), text
	if !s.request.Values {
		return
	}
	for _, values := range byColumn {
		s.addValue(b, &values[row])
	}
	b.ValueEnds = append(b.ValueEnds, len(b.Values))
}

func (s *source) addValue(b *record.Batch, v *parquet.Value) {
	if size := len(b.Text); !v.IsNull() {
		b.Text = s.columns[v.Column()].appendText(b.Text, *v)
		b.Values = append(b.Values, b.Since(size))
	}
}

// byRows is byColumns for any columns. It reads them all.
func (s *source) byRows(g group, b *record.Batch) (fill func(position uint64) error, closeAll func()) {
	reader, buffer := g.Rows(), make([]parquet.Row, batchSize/4)
	byColumn, end := make([][]parquet.Value, len(s.columns)), s.File.Position+uint64(g.firstRow+g.NumRows())
	var unread []parquet.Row
	fill = func(position uint64) error {
		if len(unread) == 0 {
			n, err := reader.ReadRows(buffer[:min(end-position, uint64(len(buffer)))])
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			if n == 0 {
				return errFewerValues
			}
			unread = buffer[:n]
		}
		for ; len(unread) > 0 && len(b.Text) < batchBytes; unread, position = unread[1:], position+1 {
			if len(s.asked) > 0 {
				unread[0].Range(func(column int, values []parquet.Value) bool {
					byColumn[column] = values
					return true
				})
			}
			s.addRow(b, unread[0], byColumn, s.wantsText(position))
		}
		return nil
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
	for i := range row {
		s.addValue(b, &row[i])
	}
	b.ValueEnds = append(b.ValueEnds, len(b.Values))
}
