package csv

import (
	"bytes"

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
// or is one of a pair within one. So it is enough to count them, and all quotings read it alike.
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
			irregular |= m[quotes]&inQuotes&^(special<<1|lastSpecial) | (closing<<1|lastClosing)&^special | m[backslashes]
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
	b, cellEnds, width := &r.batch, r.grid.cellEnds, r.width
	start := uint32(0)
	for _, end := range r.grid.rowEnds {
		for text[start] == '\n' || text[start] == '\r' {
			start++
		}
		row := text[start:end]
		if width > 0 && width <= len(cellEnds) && cellEnds[width-1] == end && r.isPlainRecord(row) {
			b.Records = append(b.Records, scan.Span{Start: start, End: end})
			for i, column := range r.columns {
				b.Fields[i] = append(b.Fields[i], r.regularValue(start, cellEnds[:width], column))
			}
			if r.values {
				for column := range width {
					b.Values = append(b.Values, r.regularValue(start, cellEnds[:width], column))
				}
				b.ValueEnds = append(b.ValueEnds, len(b.Values))
			}
			cellEnds = cellEnds[width:]
		} else {
			if err := r.rows.split(text[:end], int(start), r.add); err != nil {
				return err
			}
			for len(cellEnds) > 0 && cellEnds[0] <= end {
				cellEnds = cellEnds[1:]
			}
		}
		if len(b.Records) >= batchSize {
			if err := r.deliver(); err != nil {
				return err
			}
		}
		start = end + 1
	}
	return nil
}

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

func (r *reader) regularValue(start uint32, ends []uint32, column int) scan.Span {
	if uint(column) >= uint(len(ends)) {
		return record.Missing
	}
	if column > 0 {
		start = ends[column-1] + 1
	}
	text, end := r.batch.Text, ends[column]
	if start == end {
		return record.Empty
	}
	if text[start] != '"' && text[start] != '\\' {
		return scan.Span{Start: start, End: end}
	}
	c := cell{start: int(start), end: int(end)}
	if text[start] == '"' && r.dialect.Quoting != None {
		c.open, c.isQuoted = c.start, true
		c.quoted = quoted{close: c.end - 1, escapes: bytes.IndexByte(text[start+1:end-1], '"') >= 0}
	}
	return r.dialect.value(&r.batch, &c)
}
