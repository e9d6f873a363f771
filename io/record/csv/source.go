package csv

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/internal/text/escape"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// source is the rows of a file whose dialect and header are known.
type source struct {
	text     *blocks.Reader
	dialect  dialect
	position uint64
	table    record.Table
	// header is as it is written, and skip the size of all up to its end.
	header string
	skip   int
	// width is that of the header, if there is one, and usualWidth that of most of the first rows.
	width, usualWidth int
	// guessesQuoting is set for TSV that may as well have none.
	guessesQuoting bool
	guarded, exact bool

	columns []int
	values  bool
	records atomic.Int64
}

// batchSize keeps a batch in the cache between its parsing and its use.
const batchSize = 256

// A reader makes blocks into batches, for one goroutine.
type reader struct {
	*source
	grid  *grid
	rows  *splitter
	batch record.Batch
	// size is that of the block's text.
	size int
	use  func(*record.Batch) error
}

func (s *source) Each(ctx context.Context, use func(*record.Batch) error) error {
	r := &reader{source: s, grid: newGrid(s.dialect), rows: newSplitter(s.dialect), batch: record.Batch{InCells: true}, use: use}
	return s.text.Each(ctx, func(block *blocks.Block) error {
		skipped := int(min(max(int64(s.skip+s.text.MarkSize())-block.Offset, 0), int64(len(block.Text))))
		r.batch.Position = s.position + uint64(block.Offset) + uint64(skipped)
		err := r.read(block.Text[skipped:])
		if skipped == 0 {
			block.Text = r.batch.Text // which may have grown
		}
		if damaged, ok := errors.AsType[damage](err); ok {
			return s.text.Explain(ctx, block, skipped+damaged.at, damaged.error)
		}
		return err
	})
}

func (r *reader) read(text []byte) (err error) {
	r.batch.Text, r.size = text, len(text)
	r.batch.Reset(r.size, len(r.columns))
	if r.grid.lay(text) {
		err = r.addRegular(text)
	} else {
		err = r.rows.split(text, 0, r.add)
	}
	if err != nil {
		return err
	}
	return r.deliver()
}

func (r *reader) deliver() error {
	defer r.batch.Reset(r.size, len(r.columns))
	if len(r.batch.Records) == 0 {
		return nil
	}
	r.records.Add(int64(len(r.batch.Records)))
	if r.guarded {
		unguardAll(r.batch.Text, r.batch.Values)
		for _, values := range r.batch.Fields {
			unguardAll(r.batch.Text, values)
		}
	}
	return r.use(&r.batch)
}

func unguardAll(text []byte, values []scan.Span) {
	for i, value := range values {
		values[i] = unguard(text, value)
	}
}

func unguard(text []byte, value scan.Span) scan.Span {
	if escape.IsGuarded(value.In(text)) {
		value.Start++
	}
	return value
}

func (r *reader) add(one *row) error {
	if err := r.addRow(&r.batch, one); err != nil || len(r.batch.Records) < batchSize {
		return err
	}
	return r.deliver()
}

// addRow adds a row to the batch, if it is a record.
func (s *source) addRow(b *record.Batch, r *row) error {
	if first := b.Text[r.start]; first == byteOrderMark[0] && bytes.HasPrefix(b.Text[r.start:r.end], []byte(byteOrderMark)) {
		r.start += len(byteOrderMark)
		r.cells[0].start = r.start
	}
	if r.start == r.end || !s.exact && (string(b.Text[r.start:r.end]) == s.header || isEmpty(b.Text, r.cells)) {
		return nil
	}
	if len(r.cells) != s.width || r.hasQuotes {
		if err := s.check(b.Text, r); err != nil {
			return damage{r.start, err}
		}
	}
	b.Records = append(b.Records, scan.Span{Start: uint32(r.start), End: uint32(r.end)})
	for i, column := range s.columns {
		value := record.Missing
		if column < len(r.cells) {
			value = s.dialect.value(b, &r.cells[column])
		}
		b.Fields[i] = append(b.Fields[i], value)
	}
	if s.values {
		for i := range r.cells {
			b.Values = append(b.Values, s.dialect.value(b, &r.cells[i]))
		}
		b.ValueEnds = append(b.ValueEnds, len(b.Values))
	}
	return nil
}

func isEmpty(text []byte, cells []cell) bool {
	for i := range cells {
		c := &cells[i]
		if c.end > c.start && text[c.start] > '"' || len(bytes.Trim(text[c.start:c.end], " \t")) > 0 && string(text[c.start:c.end]) != `""` {
			return false
		}
	}
	return true
}

// check refuses a row whose values may have moved to other columns.
func (s *source) check(text []byte, r *row) error {
	isTooLong := s.header != "" && len(r.cells) > s.width && !isEmpty(text, r.cells[s.width:])
	if isTooLong && len(r.cells) == s.usualWidth {
		return fault.Input("most rows have %d cells, but the header has %d\n"+
			"Add the missing names, or add textfile.Params.Header=no and give fields by their numbers", len(r.cells), s.width)
	}
	for i := range r.cells {
		c := &r.cells[i]
		if c.isQuoted && s.guessesQuoting && s.areWholeRows(text[r.start:r.end], text[c.open:c.close]) {
			return fault.Input("the quote in column %d may be text, or may join several rows into one\n"+
				"Add textfile.Params.Quoting=none if quotes are just text, or else textfile.Params.Quoting=csv", i+1)
		}
		if !c.isQuoted || c.close+1 == c.end && len(r.cells) == s.width {
			continue
		}
		inside := text[c.open:c.close]
		spansLines, hasTail := bytes.ContainsAny(inside, "\r\n"), len(bytes.TrimSpace(text[c.close+1:c.end])) > 0
		shifts := len(r.cells) != s.width && (spansLines || hasTail || len(r.cells) < s.width && bytes.Contains(inside, []byte(s.dialect.Delimiter)))
		if shifts || spansLines && hasTail {
			return fault.Input("the quote in column %d shifts the columns, or is not closed%s", i+1, quotingHint)
		}
	}
	if isTooLong {
		return fault.Input("the row has %d cells, but the header has %d\nCheck textfile.Params.Delimiter and textfile.Params.Quoting, or add textfile.Params.Header=no",
			len(r.cells), s.width)
	}
	return nil
}

// areWholeRows reports whether a cell spans lines, and each line of its row would be a whole row too.
func (s *source) areWholeRows(row, cell []byte) bool {
	delimiter := []byte(s.dialect.Delimiter)
	if !bytes.Contains(cell, delimiter) || !bytes.ContainsAny(cell, "\r\n") {
		return false
	}
	for line := range bytes.FieldsFuncSeq(row, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if bytes.Count(line, delimiter) != s.width-1 || bytes.HasPrefix(line, delimiter) { // which is indented text
			return false
		}
	}
	return true
}

func (s *source) Close() record.Stats {
	stats := s.text.Close()
	stats.Records, stats.Table = s.records.Load(), s.table
	return stats
}
