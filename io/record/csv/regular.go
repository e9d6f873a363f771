package csv

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

const (
	quotes = iota
	delimiters
	lineEnds
	backslashes
)

// A grid is where the cells of a regular text end. In such a text, each quote opens a cell, closes one,
// or is one of a pair within one. So it is enough to count them, and all quotings read it alike. A space
// may stand between a delimiter and a quote.
type grid struct {
	dialect
	classes *scan.Classes
	// cellEnds holds those of the rows too. Empty lines have none.
	cellEnds, rowEnds []uint32
	masks             []scan.Masks
}

func newGrid(d dialect) *grid {
	quote, backslash := `"`, ""
	switch d.Quoting {
	case None:
		quote = ""
	case Backslash:
		backslash = `\`
	case Quotes, Paired:
	}
	return &grid{dialect: d, classes: scan.NewClasses(quote, d.Delimiter[:1], "\r\n", backslash)}
}

// lay finds the ends in text, and reports whether that is regular.
func (g *grid) lay(text []byte) bool {
	if len(g.Delimiter) > 1 || g.Quoting == Paired && len(text) > maxPaired {
		return false
	}
	g.cellEnds, g.rowEnds = g.cellEnds[:0], g.rowEnds[:0]
	var cells, rows [scan.Chunk / scan.Stride]uint64
	// Of the last mask, only the top bits matter.
	var inQuotes, closing, irregular uint64
	special, ends := uint64(1<<63), uint64(1<<63)
	for at := 0; at < len(text); at += scan.Chunk {
		g.masks = g.classes.Classify(g.masks, text[at:min(at+scan.Chunk, len(text))])
		if rest := len(text) % scan.Stride; rest > 0 && at+scan.Chunk > len(text) {
			g.masks[len(g.masks)-1][lineEnds] |= 1 << rest // the end of the text ends a row
		}
		for i := range g.masks {
			m := &g.masks[i]
			lastSpecial, lastClosing, lastEnds := special>>63, closing>>63, ends>>63
			inQuotes = scan.Between(m[quotes], inQuotes)
			special, closing, ends = m[quotes]|m[delimiters]|m[lineEnds], m[quotes]&^inQuotes, m[lineEnds]&^inQuotes
			irregular |= (closing<<1|lastClosing)&^special | m[backslashes]
			for late := m[quotes] & inQuotes &^ (special<<1 | lastSpecial); late != 0; late &= late - 1 {
				if quote := at + i*scan.Stride + bits.TrailingZeros64(late); quote < 2 || text[quote-1] != ' ' || text[quote-2] != g.Delimiter[0] {
					return false
				}
			}
			rowEnds := ends &^ (ends<<1 | lastEnds)
			rows[i%len(rows)], cells[i%len(cells)] = rowEnds, rowEnds|m[delimiters]&^inQuotes
		}
		if irregular != 0 {
			return false
		}
		g.cellEnds = scan.AppendPositions(g.cellEnds, cells[:len(g.masks)], uint32(at))
		g.rowEnds = scan.AppendPositions(g.rowEnds, rows[:len(g.masks)], uint32(at))
	}
	if len(text)%scan.Stride == 0 && ends>>63 == 0 {
		g.cellEnds, g.rowEnds = append(g.cellEnds, uint32(len(text))), append(g.rowEnds, uint32(len(text)))
	}
	return inQuotes>>63 == 0
}

// addRegular adds the rows of a regular text. It leaves those that are not plainly records of the usual
// width to the splitter.
func (r *reader) addRegular(text []byte) error {
	cellEnds, rowEnds, start := r.grid.cellEnds, r.grid.rowEnds, uint32(0)
	mayHaveStrayQuotes := r.guessesQuoting && bytes.IndexByte(text, '"') >= 0
	for len(rowEnds) > 0 {
		rows := r.addPlainRows(start, cellEnds, rowEnds[:min(len(rowEnds), batchSize)], mayHaveStrayQuotes)
		cellEnds = cellEnds[rows*r.width:]
		if rows == 0 {
			if err := r.rows.split(text[:rowEnds[0]], int(start), r.add); err != nil {
				return err
			}
			for len(cellEnds) > 0 && cellEnds[0] <= rowEnds[0] {
				cellEnds = cellEnds[1:]
			}
			rows = 1
		}
		start, rowEnds = rowEnds[rows-1]+1, rowEnds[rows:]
		if len(r.batch.Records) >= batchSize {
			if err := r.deliver(); err != nil {
				return err
			}
		}
	}
	return nil
}

var lineEnd = scan.NewClasses("\r\n")

// addPlainRows adds rows up to the first that needs the splitter, and returns how many those are.
func (r *reader) addPlainRows(start uint32, cellEnds, rowEnds []uint32, needsOneLine bool) int {
	b, width := &r.batch, r.width
	text, rows := b.Text, slices.Grow(b.Records, len(rowEnds))
	last := -1
	for _, end := range rowEnds {
		for text[start] == '\n' || text[start] == '\r' {
			start++
		}
		last += width
		if width == 0 || last >= len(cellEnds) || cellEnds[last] != end || !r.isPlainRecord(text[start:end]) {
			break
		}
		if needsOneLine && lineEnd.Skip(text[start:end]) < int(end-start) {
			break
		}
		rows, start = append(rows, scan.Span{Start: start, End: end}), end+1
	}
	b.Records, rows = rows, rows[len(b.Records):]
	for i, column := range r.columns {
		b.Fields[i] = r.appendColumn(b.Fields[i], rows, cellEnds, column)
	}
	for i := 0; r.values && i < len(rows); i++ {
		start := rows[i].Start
		for _, end := range cellEnds[i*width:][:width] {
			b.Values, start = append(b.Values, r.regularValue(start, end)), end+1
		}
		b.ValueEnds = append(b.ValueEnds, len(b.Values))
	}
	return len(rows)
}

func (r *reader) appendColumn(values, rows []scan.Span, cellEnds []uint32, column int) []scan.Span {
	text, width := r.batch.Text, r.width
	for i, row := range rows {
		if uint(column) >= uint(width) {
			values = append(values, record.Missing)
			continue
		}
		value := scan.Span{Start: row.Start, End: cellEnds[i*width+column]}
		if column > 0 {
			value.Start = cellEnds[i*width+column-1] + 1
		}
		if value.Start == value.End || !startsPlainly(text[value.Start]) {
			value = r.regularValue(value.Start, value.End)
		}
		values = append(values, value)
	}
	return values
}

func startsPlainly(first byte) bool { return first > '"' && first != '\\' }

// isPlainRecord reports whether a row is no header, has no byte order mark, and is not empty.
func (r *reader) isPlainRecord(row []byte) bool {
	if row[0] == byteOrderMark[0] || string(row) == r.header {
		return false
	}
	for _, c := range row {
		if c > '"' && c != r.dialect.Delimiter[0] {
			return true
		}
	}
	return false
}

func (r *reader) regularValue(start, end uint32) scan.Span {
	text := r.batch.Text
	if start == end {
		return record.Empty
	}
	if startsPlainly(text[start]) {
		return scan.Span{Start: start, End: end}
	}
	c := cell{start: int(start), end: int(end)}
	open := c.start
	if text[open] == ' ' && open+1 < c.end {
		open++
	}
	if text[open] == '"' && r.dialect.Quoting != None {
		c.open, c.isQuoted = open, true
		c.quoted = quoted{close: c.end - 1, escapes: bytes.IndexByte(text[open+1:end-1], '"') >= 0}
	}
	return r.dialect.value(&r.batch, &c)
}
