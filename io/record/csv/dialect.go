// Package csv is the format of delimited tables: CSV, TSV and Hive's text.
//
// A quoted cell may hold the delimiter and line ends, so only a read from the start of a file
// can be sure where a row ends. One goroutine at a time reads a block and finds its last row, and all
// parse side by side.
package csv

import (
	"bytes"
	"slices"

	"github.com/beamtally/beamtally/io/record/scan"
)

// A Quoting is how a cell can hold a delimiter.
type Quoting string

// The kinds of quoting.
const (
	// Quotes is that of RFC 4180. A cell that only makes sense with Spark's \" is read that way.
	Quotes Quoting = "csv"
	// Paired is that of TSV: a quote counts only if its partner closes the cell.
	Paired Quoting = "paired"
	// Backslash escapes any character, within quotes or not. \N is null.
	Backslash Quoting = "backslash"
	// None is that of Hive. \N is null.
	None Quoting = "none"
)

// A dialect is how rows are cut into cells.
type dialect struct {
	Delimiter string
	Quoting   Quoting
}

// What can stand in place of the position of a closing quote.
const (
	// notQuoted is for a quote that is just text.
	notQuoted = -1
	// unclosed is for a cell that goes on beyond the text.
	unclosed = -2
)

// maxPaired is how far the partner of a quote in TSV may be.
const maxPaired = 1 << 20

// quoted is a cell's text between quotes.
type quoted struct {
	// close is the position of the closing quote.
	close int
	// escapes is set if there are any; they are backslashes if that is set, and else doubled quotes.
	escapes, backslashes bool
}

// opensCell reports whether the quote at a position starts a cell, as in `a, "b, c"` too.
func (d *dialect) opensCell(text []byte, quote int) bool {
	for quote > 0 && text[quote-1] == ' ' && d.Delimiter != " " {
		quote--
	}
	if quote == 0 || text[quote-1] == '\n' || text[quote-1] == '\r' {
		return true
	}
	before := text[:quote]
	if bytes.HasSuffix(before, []byte(d.Delimiter)) {
		return true
	}
	// Files that are joined keep their byte order marks.
	before, isMarked := bytes.CutSuffix(before, []byte(byteOrderMark))
	return isMarked && (len(before) == 0 || before[len(before)-1] == '\n' || before[len(before)-1] == '\r')
}

const byteOrderMark = "\ufeff"

func (d *dialect) endsCell(text []byte, at int) bool {
	return at == len(text) || text[at] == '\n' || text[at] == '\r' || bytes.HasPrefix(text[at:], []byte(d.Delimiter))
}

// follow reads the cell that a quote opens. Unless isAll is set, more text may come.
func (d *dialect) follow(text []byte, open int, isAll bool) quoted {
	if d.Quoting == Paired && len(text)-open > maxPaired {
		text, isAll = text[:open+maxPaired], true
	}
	q := closeOf(text, open, d.Quoting == Backslash)
	if !isAll && (q.close == unclosed || q.close+len(d.Delimiter) >= len(text)) {
		return quoted{close: unclosed}
	}
	switch {
	case q.close >= 0 && d.endsCell(text, q.close+1), d.Quoting == Backslash:
		return q
	case d.Quoting == Paired:
		return quoted{close: notQuoted}
	}
	// Spark escapes with a backslash. That reading is tried within the line, and further if \" has ended the cell.
	reach := bytes.IndexAny(text[open:], "\r\n")
	if reach >= 0 && q.close >= 0 && text[q.close-1] == '\\' {
		reach = max(reach, maxPaired)
	}
	near := text
	if reach >= 0 && open+reach < len(text) {
		near, isAll = text[:open+reach], true
	}
	switch spark := closeOf(near, open, true); {
	case !isAll && (spark.close == unclosed || spark.close+len(d.Delimiter) >= len(text)):
		return quoted{close: unclosed}
	case spark.close >= 0 && d.endsCell(text, spark.close+1):
		return spark
	}
	return q
}

func closeOf(text []byte, open int, backslashes bool) quoted {
	q := quoted{backslashes: backslashes}
	for at := open + 1; at < len(text); at += 2 {
		var next int
		if backslashes {
			next = bytes.IndexAny(text[at:], `"\`)
		} else {
			next = bytes.IndexByte(text[at:], '"')
		}
		if next < 0 {
			break
		}
		at += next
		if text[at] == '"' && (at+1 == len(text) || text[at+1] != '"') {
			q.close = at
			return q
		}
		q.escapes = true
	}
	return quoted{close: unclosed}
}

// cut returns the size of the whole rows that text starts with.
func (d *dialect) cut(text []byte, isAll bool) int {
	for _, tail := range []int{1 << 10, 16 << 10} {
		if from := d.outsideQuotes(text, max(len(text)-tail, 1)); from > 0 {
			if size := d.cutFrom(text, from, isAll); size > 0 {
				return size
			}
		}
	}
	return d.cutFrom(text, 0, isAll)
}

// outsideQuotes returns the first position from one on that is outside quotes whatever came before, or 0.
// That is so after a quote which stands between a plain character and the end of a cell: it can only
// close a cell, or be text.
func (d *dialect) outsideQuotes(text []byte, at int) int {
	for ; at < len(text); at++ {
		ahead := bytes.IndexByte(text[at:], '"')
		if ahead < 0 {
			break
		}
		at += ahead
		if before := text[at-1]; before != '"' && before != '\\' && at+1 < len(text) && d.endsCell(text, at+1) && !d.opensCell(text, at) {
			return at + 1
		}
	}
	return 0
}

// cutFrom is cut with the rows that end from a position on, which is outside quotes.
func (d *dialect) cutFrom(text []byte, from int, isAll bool) (size int) {
	// Only the last line end outside quotes matters, so the stretches are searched afterwards.
	var outside []scan.Span
	start, end := from, len(text)
	for at := from; d.Quoting != None && at < len(text); {
		next := d.indexSpecial(text[at:])
		if next < 0 {
			break
		}
		at += next
		through := notQuoted
		if text[at] == '\\' {
			through = at + 1
		} else if d.opensCell(text, at) && !d.followsEscape(text, start, at) {
			through = d.follow(text, at, isAll).close
		}
		if through == unclosed {
			end = at
			break
		}
		if through != notQuoted {
			outside, start, at = append(outside, scan.Span{Start: uint32(start), End: uint32(at)}), through+1, through
		}
		at++
	}
	for _, stretch := range slices.Backward(append(outside, scan.Span{Start: uint32(min(start, end)), End: uint32(end)})) {
		// A final CR may be half of a CRLF.
		within := text[stretch.Start:max(min(int(stretch.End), len(bytes.TrimSuffix(text, []byte{'\r'}))), int(stretch.Start))]
		if last := bytes.LastIndexAny(within, "\r\n"); last >= 0 {
			return int(stretch.Start) + last + 1
		}
	}
	return 0
}

// followsEscape reports whether only blanks lie between an escaped character, which ends at
// start, and a quote. Such a delimiter or line end opens no cell.
func (d *dialect) followsEscape(text []byte, start, quote int) bool {
	return d.Quoting == Backslash && start > 0 && len(bytes.TrimLeft(text[start:quote], " ")) == 0 && (d.Delimiter != " " || start == quote)
}

func (d *dialect) indexSpecial(text []byte) int {
	if d.Quoting == Backslash {
		return bytes.IndexAny(text, `"\`)
	}
	return bytes.IndexByte(text, '"')
}
