package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// A cell is where a value is, with its quotes.
type cell struct {
	start, end int
	// open is the position of its opening quote, if isQuoted.
	open     int
	isQuoted bool
	quoted
}

// A row is the cells of one record.
type row struct {
	start, end int
	cells      []cell
	hasQuotes  bool
}

// A splitter cuts whole rows into cells, for one goroutine. It takes any text, where a [grid] takes the usual.
type splitter struct {
	dialect
	special *scan.Classes
	row     row
}

func newSplitter(d dialect) *splitter {
	special := "\r\n" + d.Delimiter[:1]
	switch d.Quoting {
	case Backslash:
		special += `"\`
	case Quotes, Paired:
		special += `"`
	case None:
	}
	return &splitter{dialect: d, special: scan.NewClasses(special)}
}

// A damage is what is wrong at a position of a text.
type damage struct {
	at int
	error
}

const quotingHint = "\nIf quotes are escaped with a backslash, or are just text, add textfile.Params.Quoting=backslash or textfile.Params.Quoting=none"

// split calls use with each row from a position on that is not an empty line.
func (s *splitter) split(text []byte, from int, use func(*row) error) error {
	r, delimiter, width := &s.row, s.Delimiter[0], len(s.Delimiter)
	*r = row{start: from, cells: r.cells[:0]}
	current := cell{start: from}
	for at := from; at < len(text); at++ {
		at += s.special.Skip(text[at:])
		if at == len(text) {
			break
		}
		switch text[at] {
		case delimiter:
			if width > 1 && !s.endsCell(text, at) {
				continue
			}
			current.end = at
			r.cells, current = append(r.cells, current), cell{start: at + width}
			if len(r.cells) >= record.MaxColumns {
				return damage{r.start, fault.Limit("a row has more than the limit of %d columns", record.MaxColumns)}
			}
		case '"':
			if current.isQuoted || at != current.start && !s.opensLate(text, current.start, at) {
				continue
			}
			switch q := s.follow(text, at, true); q.close {
			case unclosed:
				return damage{at, fault.Input("a quote opens a cell, and is never closed%s", quotingHint)}
			case notQuoted:
			default:
				current.open, current.isQuoted, current.quoted = at, true, q
				r.hasQuotes, at = true, q.close
			}
		case '\\':
			at++
		default:
			if err := s.endRow(current, at, use); err != nil {
				return err
			}
			*r, current = row{start: at + 1, cells: r.cells[:0]}, cell{start: at + 1}
		}
	}
	return s.endRow(current, len(text), use)
}

// opensLate reports whether only blanks, or a byte order mark, stand before a quote in its cell.
func (s *splitter) opensLate(text []byte, start, quote int) bool {
	before := bytes.TrimPrefix(text[start:quote], []byte(byteOrderMark))
	return len(bytes.TrimLeft(before, " ")) == 0 && s.opensCell(text, quote)
}

func (s *splitter) endRow(last cell, end int, use func(*row) error) error {
	if end <= s.row.start {
		return nil
	}
	last.end = end
	s.row.end, s.row.cells = end, append(s.row.cells, last)
	return use(&s.row)
}

// value returns the span of a cell's value. One that has escapes is put after the batch's text.
func (d *dialect) value(b *record.Batch, c *cell) scan.Span {
	switch {
	case c.isQuoted && !c.escapes && c.close+1 == c.end:
		return record.SpanOf(c.open+1, c.close)
	case c.isQuoted:
	case d.Quoting == Quotes || d.Quoting == Paired:
		return record.SpanOf(c.start, c.end)
	case string(b.Text[c.start:c.end]) == `\N`:
		return record.Missing
	case d.Quoting == None || bytes.IndexByte(b.Text[c.start:c.end], '\\') < 0:
		return record.SpanOf(c.start, c.end)
	}
	size, rest := len(b.Text), c.start
	if c.isQuoted {
		b.Text, rest = d.unescape(b.Text, b.Text[c.open+1:c.close], true, c.backslashes), c.close+1
	}
	b.Text = d.unescape(b.Text, b.Text[rest:c.end], false, d.Quoting == Backslash)
	return b.Since(size)
}

var escapes = scan.NewClasses(`"\`)

func (d *dialect) unescape(dst, text []byte, inQuotes, backslashes bool) []byte {
	for i := 0; i < len(text); i++ {
		plain := escapes.Skip(text[i : len(text)-1])
		dst, i = append(dst, text[i:i+plain]...), i+plain
		c := text[i]
		if i+1 < len(text) && (c == '"' && inQuotes || c == '\\' && backslashes) {
			next := text[i+1]
			switch letter := strings.IndexByte("ntr", next); {
			case c == '\\' && d.Quoting == Backslash && letter >= 0:
				c, i = "\n\t\r"[letter], i+1
			case d.Quoting == Backslash, next == '"', next == '\\':
				c, i = next, i+1
			}
		}
		dst = append(dst, c)
	}
	return dst
}

// values returns those of a row as strings.
func (d *dialect) values(text []byte, r *row) []string {
	values := make([]string, len(r.cells))
	for i := range r.cells {
		if c := r.cells[i]; c.end > c.start {
			// The batch has only the cell, since a value with escapes is appended to a copy of its text.
			b := record.Batch{Text: slices.Clip(text[c.start:c.end])}
			c.start, c.end, c.open, c.close = 0, c.end-c.start, c.open-c.start, c.close-c.start
			span := d.value(&b, &c)
			values[i] = string(span.In(b.Text))
		}
	}
	values[0] = strings.TrimPrefix(values[0], byteOrderMark)
	return values
}
