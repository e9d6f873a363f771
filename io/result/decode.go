package result

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/beamtally/beamtally/internal/text/columns"
	"github.com/beamtally/beamtally/internal/text/escape"
	"github.com/beamtally/beamtally/internal/text/field"
)

// A Decoder reads the rows of one file, which may be several parts joined.
type Decoder struct {
	layout Layout
	header string
	// encoder holds the text that stands between the values.
	encoder *Encoder
	// open is the start of a row of CSV whose quoted cell goes on in the next line.
	open []byte
	key  []byte
}

// NewDecoder returns the decoder of a layout.
func NewDecoder(l Layout) *Decoder {
	return &Decoder{layout: l, header: strings.TrimSuffix(l.Header(), "\n"), encoder: NewEncoder(l)}
}

// GuessLayout returns the layout of counts that have no description, by their first
// line. The column of TSV has no name.
func GuessLayout(line []byte, separator string) Layout {
	tsv := Layout{Format: TSV, Columns: []string{""}, Counts: true, Separator: separator}
	if _, _, _, err := NewDecoder(tsv).Decode(line); err == nil && separator != "," {
		return tsv
	}
	for _, name := range []string{"word", "date", "line", "key"} {
		if string(line) == name+","+countColumn {
			return Layout{Format: CSV, Columns: []string{name}, Counts: true}
		}
		if bytes.HasPrefix(line, []byte(`{"`+name+`":`)) {
			return Layout{Format: JSON, Columns: []string{name}, Counts: true}
		}
	}
	return tsv
}

// ErrNotARow means that a line does not fit the layout.
var ErrNotARow = errors.New("is not a key and a count")

// Decode takes the next line, without its LF. If that ends a row, it returns the
// key, valid until the next call, and the count, which is 1 where rows have none.
func (d *Decoder) Decode(line []byte) (key []byte, count int64, isRow bool, err error) {
	if d.layout.Format == CSV {
		if line = d.joinCSV(line); line == nil {
			return nil, 0, false, nil
		}
	}
	row, count, ok := d.cutCount(line)
	if ok && d.encoder.escape != nil {
		row, ok = d.decodeColumns(row)
	}
	if !ok {
		return nil, 0, false, ErrNotARow
	}
	return row, count, true, nil
}

// Finish reports a last row that was left open.
func (d *Decoder) Finish() error {
	if d.open != nil {
		return ErrNotARow
	}
	return nil
}

// joinCSV returns the row that line ends, or nil.
func (d *Decoder) joinCSV(line []byte) []byte {
	staysOpen := (d.open != nil) != (bytes.Count(line, []byte{'"'})%2 == 1)
	if d.open != nil {
		d.open = append(d.open, line...)
		line, d.open = d.open, nil
	} else if staysOpen {
		line = bytes.Clone(line)
	}
	if staysOpen {
		line = append(line, '\n')
		d.open = line
		return nil
	}
	// Without counts a row can equal the header, so only the first line is one.
	if string(line) == d.header && d.header != "" {
		if !d.layout.Counts {
			d.header = ""
		}
		return nil
	}
	return line
}

func (d *Decoder) cutCount(line []byte) (row []byte, count int64, ok bool) {
	line, ok = bytes.CutSuffix(line, []byte(d.encoder.end))
	if !d.layout.Counts {
		return bytes.TrimSuffix(line, []byte(d.encoder.middle)), 1, ok
	}
	at := bytes.LastIndex(line, []byte(d.encoder.middle))
	if at < 0 {
		return nil, 0, false
	}
	count, err := strconv.ParseInt(string(line[at+len(d.encoder.middle):]), 10, 64)
	return line[:at], count, ok && err == nil
}

func (d *Decoder) decodeColumns(row []byte) (key []byte, ok bool) {
	d.key = d.key[:0]
	for i, lead := range d.encoder.leads {
		isLast := i == len(d.encoder.leads)-1
		if row, ok = bytes.CutPrefix(row, []byte(lead)); !ok {
			return nil, false
		}
		var value []byte
		switch d.layout.Format {
		case CSV:
			value, row = cutCSV(row)
		case JSON:
			value, row, ok = escape.CutJSON(row)
		case TSV:
			value, row = escape.CutTSV(row, d.layout.Separator, isLast)
		}
		if !ok {
			return nil, false
		}
		if isLast {
			d.key = append(d.key, value...)
		} else {
			d.key = columns.Append(d.key, value)
		}
	}
	return d.key, len(row) == 0
}

var csvCell, _ = field.New(1, ",")

func cutCSV(row []byte) (value, rest []byte) {
	_, end, _ := csvCell.Find(row)
	value = csvCell.Value(row[:end], new([]byte))
	if escape.IsGuarded(value) {
		value = value[1:]
	}
	return value, row[end:]
}
