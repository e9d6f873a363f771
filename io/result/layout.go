package result

import (
	"github.com/beamtally/beamtally/internal/text/escape"
	"github.com/beamtally/beamtally/io/record"
)

// A Format is how a key and its count become a line.
type Format string

// The formats.
const (
	// TSV is key, separator and count, with nothing escaped, as in Hadoop.
	TSV Format = "tsv"
	// CSV starts each part with a header, and puts ' before a cell that a
	// spreadsheet would run as a formula.
	CSV Format = "csv"
	// JSON is one object to a line. A byte that is not UTF-8 is written as a lone
	// surrogate, \udc80 to \udcff, so that no two keys become one.
	JSON Format = "json"
)

// A Layout says what the rows of a result look like.
type Layout struct {
	Format Format `json:"format,omitempty"`
	// Columns names the columns of the key.
	Columns []string `json:"columns,omitempty"`
	// Counts is set if each row ends with a count.
	Counts bool `json:"counts"`
	// Separator stands between the columns in TSV.
	Separator string `json:"separator,omitempty"`
	// TrailingSeparator is set if a row of TSV without a count ends with the separator.
	TrailingSeparator bool `json:"trailing_separator,omitempty"`
	// Escaped is set if TSV has \t, \n, \r and \\ in place of those bytes.
	Escaped bool `json:"escaped,omitempty"`
	// Records is set if the rows are an input's records, with columns of their own. Format is
	// then empty, and Columns too.
	Records *record.Dialect `json:"records,omitempty"`
}

// Dialect returns how a later job reads the parts. It is zero if they are just lines.
func (l Layout) Dialect() record.Dialect {
	switch {
	case l.Records != nil:
		return *l.Records
	case l.Format == CSV:
		return record.Dialect{Format: "csv", Delimiter: ",", Quoting: "csv", Header: true, Guarded: true}
	case l.Format == JSON:
		return record.Dialect{Format: "jsonl"}
	}
	return record.Dialect{}
}

// countColumn is what CSV and JSON call the count.
const countColumn = "count"

// Header returns the line that each part starts with, or "".
func (l Layout) Header() string {
	if l.Format != CSV {
		return ""
	}
	var header []byte
	for _, column := range l.Columns {
		header = append(escape.AppendCSV(header, []byte(column)), ',')
	}
	if l.Counts {
		return string(header) + countColumn + "\n"
	}
	return string(header[:len(header)-1]) + "\n"
}

func (l Layout) isValid() bool {
	return l.Records != nil || len(l.Columns) > 0 && (l.Format == CSV || l.Format == JSON || l.Format == TSV && l.Separator != "")
}
