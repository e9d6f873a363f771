package result

import (
	"strconv"

	"github.com/beamtally/beamtally/internal/text/columns"
	"github.com/beamtally/beamtally/internal/text/escape"
	"github.com/beamtally/beamtally/io/record/scan"
)

// An Encoder writes rows. It is safe for concurrent use.
type Encoder struct {
	// A row is each column after its lead, then middle, the count, and end.
	leads       []string
	middle, end string
	counts      bool
	// escape is nil where the key is written as it is.
	escape func(dst, cell []byte) []byte
}

// NewEncoder returns the encoder of a layout.
func NewEncoder(l Layout) *Encoder {
	e := &Encoder{counts: l.Counts}
	first, between := "", l.Separator
	switch l.Format {
	case CSV:
		e.escape, between, e.middle = escape.AppendCSV, ",", ","
	case JSON:
		e.escape, first, between, e.middle, e.end = escape.AppendJSON, "{", ",", `,"`+countColumn+`":`, "}"
	case TSV:
		e.middle = l.Separator
		if l.Escaped {
			e.escape = escape.AppendTSV
		}
	}
	if !l.Counts && (l.Format != TSV || !l.TrailingSeparator) {
		e.middle = ""
	}
	for _, column := range l.Columns {
		if l.Format == JSON {
			first += string(escape.AppendJSON(nil, []byte(column))) + ":"
		}
		e.leads, first = append(e.leads, first), between
	}
	return e
}

// Append appends the row of a key, with its line end.
func (e *Encoder) Append(row, key []byte, count int64) []byte {
	if e.escape == nil {
		row = scan.AppendBytes(row, key)
	} else {
		row = e.appendColumns(row, key)
	}
	for i := range len(e.middle) { // mostly one byte, which a copy would be slow for
		row = append(row, e.middle[i])
	}
	if e.counts && uint64(count) < 10 {
		row = append(row, '0'+byte(count))
	} else if e.counts {
		row = strconv.AppendInt(row, count, 10)
	}
	if e.end != "" {
		row = append(row, e.end...)
	}
	return append(row, '\n')
}

func (e *Encoder) appendColumns(row, key []byte) []byte {
	last := len(e.leads) - 1
	for _, lead := range e.leads[:last] {
		var value []byte
		value, key = columns.Cut(key)
		row = e.escape(append(row, lead...), value)
	}
	return e.escape(append(row, e.leads[last]...), key)
}
