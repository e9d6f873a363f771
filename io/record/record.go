// Package record is the seam between the formats of files and the jobs that read
// them. A job says in a [Query] what it needs, and gets a [Batch] at a time, so it
// never parses. A [Format] finds the records and their fields.
package record

import (
	"github.com/beamtally/beamtally/io/record/scan"
)

// A Unit is what a job takes as one record.
type Unit uint8

// The units.
const (
	// Whole records are lines, rows or objects.
	Whole Unit = iota
	// Words are what lies between spaces, TABs, line ends and form feeds. They come
	// much faster than a job could cut them out, and a line may then have any length.
	Words
)

// A Query says what a job reads.
type Query struct {
	// Unit is [Whole] by default.
	Unit Unit
	// Fields are those that the job will ask for, as numbers from 1.
	Fields []string
	// Delimiter is the character between the fields of a line, which may then be quoted
	// as in CSV. By default they lie between runs of spaces and tabs.
	Delimiter string
}

// A Batch is some records that follow one another. It is valid until the call that it
// was given to returns, and must not be changed.
type Batch struct {
	// Text is what all spans point into. It is UTF-8, but for any invalid bytes.
	Text []byte
	// Records holds each record without its line end.
	Records []scan.Span
	// Fields holds, for each field of the query, its value in each record. Values have
	// no quotes or escapes. One that a record lacks is [Missing].
	Fields [][]scan.Span
	// BetweenBlanks is set if the fields are pieces of their lines between blanks, so that
	// something like a date may go on beyond its field.
	BetweenBlanks bool
	// Position plus the start of a record is that record's position.
	Position uint64
}

// Missing is the span of a field that a record does not have. It is empty, like
// [Empty], which stands for a value that is there but has no bytes.
var Missing, Empty = scan.Span{}, scan.Span{Start: 1, End: 1}

// Record returns the record at an index of Records.
func (b *Batch) Record(index int) Record { return Record{b, index} }

// A Record is one of a batch, and is valid for as long.
type Record struct {
	batch *Batch
	index int
}

// Text returns the whole record.
func (r Record) Text() []byte { return r.batch.Records[r.index].In(r.batch.Text) }

// Field returns the value of the query's field at an index, and whether r has it.
func (r Record) Field(index int) ([]byte, bool) {
	span := r.batch.Fields[index][r.index]
	return span.In(r.batch.Text), span != Missing
}

// Position orders the records of files as they stand in the input. No two in a pipeline
// have the same. The position of a string that came as an element means nothing.
func (r Record) Position() uint64 { return r.batch.Position + uint64(r.batch.Records[r.index].Start) }
