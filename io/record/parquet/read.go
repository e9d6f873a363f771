package parquet

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// A batch has at most so many rows, and fewer if they hold more than about so many bytes.
const batchSize, batchBytes = 512, 1 << 20

func (s *source) read(g group, use func(*record.Batch) error) error {
	needed, add := s.allColumns(), s.addRows
	onlyAsked := s.request.FieldsOnly && !s.request.Values && len(s.asked) > 0
	if onlyAsked {
		needed, add = s.asked, s.addFields
	}
	reader, b := s.openGroup(g, needed), &record.Batch{Position: s.File.Position}
	defer reader.close()
	if onlyAsked && s.request.Resolution.Step >= day && s.request.Resolution.Since.IsZero() {
		last := &reader.columns[len(needed)-1]
		last.column = last.datesOnly()
	}
	for reader.row < reader.rows {
		position := s.File.Position + uint64(g.firstRow+reader.row)
		rows, err := reader.next()
		if err != nil {
			return err
		}
		b.Text = append(b.Text[:0], ' ') // no value may start at 0, where it could be taken for Missing
		b.Reset(1, len(s.asked))
		b.Positions = b.Positions[:0]
		for row := range rows {
			b.Positions = append(b.Positions, position+uint64(row))
		}
		add(b, reader)
		if len(b.Text) > blocks.LargestMaxLine {
			return fault.Limit("a row holds more than the limit of %s", humanize.IBytes(blocks.LargestMaxLine))
		}
		b.Text = slices.Grow(b.Text, blocks.Slack)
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

// addFields is addRows for a reader of only the fields. The last of them stands for the whole record.
func (s *source) addFields(b *record.Batch, reader *groupReader) {
	s.addAsked(b, func(field int) *columnReader { return &reader.columns[field] })
	b.Records = append(b.Records, b.Fields[len(s.asked)-1]...)
}

// addAsked adds the fields of the current rows.
func (s *source) addAsked(b *record.Batch, readerOf func(field int) *columnReader) {
	var lists []*columnReader
	for i := range s.asked {
		if c := readerOf(i); c.repeated && i >= len(s.asked)-s.request.Unpacked {
			lists, b.Fields[i] = append(lists, c), append(b.Fields[i], make([]scan.Span, c.current)...)
		} else {
			b.Fields[i] = c.appendSpans(b.Fields[i], b)
		}
	}
	for row := 0; lists != nil && row < len(b.Positions); row++ {
		for _, c := range lists {
			c.addValues(b, row)
		}
		b.ValueEnds = append(b.ValueEnds, len(b.Values))
	}
}

// addRows adds the current rows of a reader of all columns, whose positions the batch has.
func (s *source) addRows(b *record.Batch, reader *groupReader) {
	appendWhole := appendReadable
	if s.request.Verbatim {
		appendWhole = appendRow
	}
	for row, position := range b.Positions {
		size := len(b.Text)
		if !s.request.FieldsOnly && (s.request.Wanted == nil || s.request.Wanted(position)) {
			b.Text = appendWhole(b.Text, reader, row)
		}
		b.Records = append(b.Records, b.Since(size))
		if size := len(b.Text); s.request.Verbatim && s.request.Readable {
			b.Text = appendReadable(b.Text, reader, row)
			b.Readable = append(b.Readable, b.Since(size))
		}
		if s.request.Values {
			for i := range reader.columns {
				reader.columns[i].addValues(b, row)
			}
			b.ValueEnds = append(b.ValueEnds, len(b.Values))
		}
	}
	s.addAsked(b, func(field int) *columnReader { return &reader.columns[s.asked[field]] })
	if s.request.Verbatim && !s.request.Readable && len(s.asked) > 0 {
		b.Readable = append(b.Readable, b.Fields[len(s.asked)-1]...)
	}
}

// appendReadable appends the text of a row's cells, with commas between them.
func appendReadable(dst []byte, reader *groupReader, row int) []byte {
	for i := range reader.columns {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, _ = reader.columns[i].appendCell(dst, row)
	}
	return dst
}

// appendCell appends the text of a current row, and reports whether it is not null.
func (r *columnReader) appendCell(dst []byte, row int) (_ []byte, present bool) {
	if r.repeated {
		return r.appendList(dst, r.page, r.start(row), r.start(row+1))
	}
	if value := r.page.value(r.first + row); value != nil {
		return r.appendText(dst, value), true
	}
	return dst, false
}

func (r *columnReader) addValues(b *record.Batch, row int) {
	for at, end := r.start(row), r.start(row+1); at < end; at++ {
		if size, value := len(b.Text), r.page.value(at); value != nil {
			b.Text = r.appendText(b.Text, value)
			b.Values = append(b.Values, b.Since(size))
		}
	}
}

// appendSpans puts the text of each current row after the batch's, and appends its span.
func (r *columnReader) appendSpans(spans []scan.Span, b *record.Batch) []scan.Span {
	if r.isText && !r.repeated && r.page.isDense() {
		return r.appendDense(spans, b)
	}
	if r.isText && !r.repeated && r.page.width == 0 && len(r.page.data) <= smallDictionary*r.current {
		return r.appendEntries(spans, b)
	}
	text := b.Text
	for row := range r.current {
		var present bool
		size, span := len(text), record.Missing
		if text, present = r.appendCell(text, row); present {
			span = record.SpanOf(size, len(text))
		}
		spans = append(spans, span)
	}
	b.Text = text
	return spans
}

// smallDictionary is how many bytes take less time to copy than one value does.
const smallDictionary = 32

// appendEntries is appendSpans with one copy of all that the rows may point to.
func (r *columnReader) appendEntries(spans []scan.Span, b *record.Batch) []scan.Span {
	shift, offsets := len(b.Text), r.page.offsets
	b.Text = append(b.Text, r.page.data...)
	for _, entry := range r.page.entries[r.first:][:r.current] {
		span := record.Missing
		if entry >= 0 {
			span = record.SpanOf(shift+int(offsets[entry]), shift+int(offsets[entry+1]))
		}
		spans = append(spans, span)
	}
	return spans
}

// appendDense is appendSpans with one copy for all rows.
func (r *columnReader) appendDense(spans []scan.Span, b *record.Batch) []scan.Span {
	offsets := r.page.offsets[r.first:][:r.current+1]
	shift := len(b.Text) - int(offsets[0])
	b.Text = append(b.Text, r.page.data[offsets[0]:offsets[r.current]]...)
	for row, end := range offsets[1:] {
		spans = append(spans, record.SpanOf(shift+int(offsets[row]), shift+int(end)))
	}
	return spans
}
