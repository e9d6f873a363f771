// Package record is the seam between the formats of files and the jobs that read
// them. A job says in a [Query] what it needs, and gets a [Batch] at a time, so it
// never parses. A [Format] finds the records and their fields.
package record

import (
	"slices"
	"time"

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
	// Values are those of a record's fields, each as a record of its own. Empty ones are
	// left out.
	Values
)

// A Query says what a job reads.
type Query struct {
	// Unit is [Whole] by default.
	Unit Unit
	// Fields are those that the job will ask for: names, paths such as actor.id, or numbers
	// from 1. For Words and Values, they are where those come from; the default is all values.
	Fields []string
	// Names are fields that the job will not ask for. Like Fields, they show the format of a file whose
	// name does not, and which row is its header.
	Names []string
	// FieldsOnly says that the job looks at no record's whole text, so that other columns
	// need not be read.
	FieldsOnly bool
	// Verbatim says that records will be written again by their [Shape]. Their text is then whatever
	// that needs, which for Parquet is binary.
	Verbatim bool
	// AllValues lets a job ask a whole record for its values.
	AllValues bool
	// Unpacks asks for the values within a field that is a list or an object. They are then the record's
	// values, and the field is missing. Words and Values always come so.
	Unpacks bool
	// Pick, if set, chooses one more field by the start of each file, or none with -1. It is the last
	// of a batch's Fields. Lines get one only if some of them are JSON objects.
	Pick func(Sample) (column int, err error)
	// Resolution, if set, is how finely the job needs the timestamps of its last field. If that is
	// its only field, a format may give one record for all that agree so far, with [Batch.Times].
	Resolution Resolution
	// Wanted, if set, is asked about positions in ascending order. A format may leave out the text of a
	// record that is not wanted. It is for a reader with one goroutine.
	Wanted func(position uint64) bool
	// Unchanged says that the wanted records are only written again in their own [Shape]. A format may
	// then give them as [Batch.Packed].
	Unchanged bool
	// WantsHead asks for the Head of each file of lines.
	WantsHead bool
	// Delimiter is the character between the fields of a line, which may then be quoted
	// as in CSV. By default they lie between runs of spaces and tabs.
	Delimiter string
}

// A Resolution lets a format round timestamps down to a Step. Its zero value does not.
type Resolution struct {
	Step time.Duration
	// Since, if set, is a multiple of Step. Earlier timestamps are needed to the minute.
	Since time.Time
}

// A Sample is the first records of a file.
type Sample struct {
	Columns []string
	// Rows holds their top-level values. A row may be shorter than Columns.
	Rows [][]string
	// Open is set for JSON, where later records may have other columns.
	Open bool
}

// A Batch is some records that follow one another. It is valid until the call that it
// was given to returns, and must not be changed.
type Batch struct {
	// Text is what all spans point into. It is UTF-8, but for any invalid bytes.
	Text []byte
	// Records holds each record without its line end.
	Records []scan.Span
	// Readable, if set, holds text that stands for them, where Records are binary.
	Readable []scan.Span
	// Fields holds, for each field of the query, its value in each record. Values have
	// no quotes or escapes. One that a record lacks is [Missing].
	Fields [][]scan.Span
	// BetweenBlanks is set if the fields are pieces of their lines between blanks, so that
	// something like a date may go on beyond its field.
	BetweenBlanks bool
	// InCells is set if the fields are a table's cells, in which a null can only be written as text.
	InCells bool
	// Member is the name of the field that has been picked, if that is in JSON.
	Member string
	// Times, if set, holds how many records each stands for.
	Times []int64
	// Packed, if set, stands in place of Records.
	Packed *Packed
	// Head is the start of the file's text, if the query wants it. File tells that file from others.
	Head []byte
	File uint64
	// Position plus the start of a record is that record's position, unless there are Positions.
	Position  uint64
	Positions []uint64

	// Values and ValueEnds are between a format and this package: all values of each record,
	// and how many there are up to the end of each.
	Values    []scan.Span
	ValueEnds []int
}

// Packed is those of some records that are wanted, ready for the writer of their [Shape].
type Packed struct {
	Rows []byte
	// Read counts all the records, and Wanted those in Rows.
	Read, Wanted int64
}

// Two spans without bytes.
var (
	// Missing is that of a field that a record does not have.
	Missing = scan.Span{}
	// Empty is that of a value that is there.
	Empty = scan.Span{Start: 1, End: 1}
)

// Reset empties the batch of records, which will have so many fields. It keeps the first
// size bytes of the text.
func (b *Batch) Reset(size, fields int) {
	b.Text, b.Records, b.Values, b.ValueEnds = b.Text[:size], b.Records[:0], b.Values[:0], b.ValueEnds[:0]
	b.Readable = b.Readable[:0]
	b.Fields = slices.Grow(b.Fields[:0], fields)[:fields]
	for i := range b.Fields {
		b.Fields[i] = b.Fields[i][:0]
	}
}

// Since returns the span of what has been appended to the text since it had a size.
func (b *Batch) Since(size int) scan.Span { return SpanOf(size, len(b.Text)) }

// SpanOf returns the span of a value that is there.
func SpanOf(start, end int) scan.Span {
	if end == 0 {
		return Empty
	}
	return scan.Span{Start: uint32(start), End: uint32(end)}
}

// Record returns the record at an index of Records.
func (b *Batch) Record(index int) Record { return Record{b, index} }

// A Record is one of a batch, and is valid for as long.
type Record struct {
	batch *Batch
	index int
}

// Text returns the whole record. A row of Parquet is its values with commas between them, unless the query is Verbatim.
func (r Record) Text() []byte { return r.batch.Records[r.index].In(r.batch.Text) }

// Readable is Text for a message. In place of a binary record, it may be one of its fields.
func (r Record) Readable() []byte {
	if len(r.batch.Readable) == 0 {
		return r.Text()
	}
	return r.batch.Readable[r.index].In(r.batch.Text)
}

// Field returns the value of the query's field at an index, and whether r has it.
func (r Record) Field(index int) ([]byte, bool) {
	span := r.batch.Fields[index][r.index]
	return span.In(r.batch.Text), span != Missing
}

// Values returns the spans of r's values in the batch's text, if the query has asked for them.
func (r Record) Values() []scan.Span {
	if len(r.batch.Values) == 0 {
		return nil
	}
	start := 0
	if r.index > 0 {
		start = r.batch.ValueEnds[r.index-1]
	}
	return r.batch.Values[start:r.batch.ValueEnds[r.index]]
}

// Times returns how many records r stands for. That is 1 unless the query has a Resolution.
func (r Record) Times() int64 {
	if r.batch.Times == nil {
		return 1
	}
	return r.batch.Times[r.index]
}

// Position orders the records of files as they stand in the input. No two in a pipeline
// have the same. The position of a string that came as an element means nothing.
func (r Record) Position() uint64 {
	if r.batch.Positions != nil {
		return r.batch.Positions[r.index]
	}
	return r.batch.Position + uint64(r.batch.Records[r.index].Start)
}
