package csv

import (
	"cmp"
	"encoding/gob"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/internal/text/escape"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

func init() {
	gob.Register(Format{})
	gob.Register(shape{})
}

// An Answer is yes or no. The empty one leaves it to the data.
type Answer string

// The answers.
const (
	Yes Answer = "yes"
	No  Answer = "no"
)

// Format is a [record.Format]. What its fields leave open, the start of each file settles.
type Format struct {
	Text      blocks.Settings
	Delimiter string
	Quoting   Quoting
	Header    Answer
	// Guarded is as in a [record.Dialect]. Values are then given without that apostrophe.
	Guarded bool
	// Exact says that all rows below the header are records, even one like it and one of empty cells.
	Exact bool
	// AtopEachFile is a first line that several files of the input share.
	AtopEachFile string
	// UsuallyHasHeader makes a first row without any evidence [record.Table.Doubtful].
	UsuallyHasHeader bool
}

// Splittable is false, since a line end may be within quotes.
func (Format) Splittable(record.File) bool { return false }

// Resumes is true for plain UTF-8.
func (f Format) Resumes(file record.File) bool { return f.Text.Splittable(file) && file.Section == 0 }

// Open returns the rows of a whole file, or of a range that is exact.
func (f Format) Open(config storage.Config, r record.Range, request record.Request) (record.Source, error) {
	text := blocks.NewReader(config, r, f.Text, blocks.LineEnds)
	return blocks.AfterHead(text, func(head []byte, isAll bool) (record.Source, error) {
		return f.Continue(text, r.File, request, head, isAll)
	}), nil
}

// Continue is Open for a file whose head has been read.
func (f Format) Continue(text *blocks.Reader, file record.File, request record.Request, head []byte, isAll bool) (record.Source, error) {
	text.CheckEncoding(request.NeedsEncodingCheck())
	named, skipped := cutSeparatorLine(head)
	f.Delimiter, head = cmp.Or(f.Delimiter, request.Delimiter, named), head[skipped:]
	rows, err := f.sniff(head, isAll, request.Names)
	if err != nil {
		return nil, err
	}
	if len(rows.rows) == 0 && !isAll && request.NamesAField() {
		return nil, fault.Limit("line 1: no row ends within the first %s, so there is no header%s", humanize.IBytes(uint64(len(head))), quotingHint)
	}
	if f.Guarded && f.Header == Yes && len(rows.rows) > 0 {
		unguardNames(rows.rows[0])
	}
	s := &source{text: text, dialect: rows.dialect, position: file.Position, values: request.Values, width: rows.width, usualWidth: rows.width, skip: skipped}
	s.guessesQuoting, s.guarded, s.exact = f.Quoting == "" && rows.Quoting == Paired, f.Guarded, f.Exact
	header, inDoubt := f.header(rows, head, request)
	shape := shape{Rows: rows.dialect, Guarded: f.Guarded}
	if header >= 0 {
		s.header, s.skip = string(rows.spans[header].In(head)), skipped+int(rows.spans[header].End)
		s.table.Columns, s.width = rows.rows[header], len(rows.rows[header])
		shape.Header, shape.Columns = s.header, s.table.Columns
	} else if inDoubt && f.UsuallyHasHeader {
		s.table.Doubtful = string(rows.spans[0].In(head))
	}
	s.table.Shape = shape
	text.CutBy(blocks.Sequential(func(text []byte, atEOF bool) (int, error) { return s.dialect.cut(text, atEOF), nil }))
	return s, s.resolve(request, rows, header)
}

func unguardNames(header []string) {
	for i, name := range header {
		if escape.IsGuarded([]byte(name)) {
			header[i] = name[1:]
		}
	}
}

// resolve finds the columns that are asked for.
func (s *source) resolve(request record.Request, rows sample, header int) error {
	for _, field := range request.Fields {
		column, err := record.FindColumn(s.table.Columns, field)
		switch {
		case err != nil:
			return err
		case column < 0 && len(rows.rows) > 0:
			return record.NoSuchField(field, rows.rows[cmp.Or(max(header, 0), rows.belowTitle())])
		case header >= 0 && column >= s.width:
			return record.NoSuchField(field, s.table.Columns)
		}
		s.columns = append(s.columns, column)
		s.table.SetFound(field, true)
	}
	if body := rows.rows[header+1:]; request.Pick != nil && len(body) > 0 {
		names := s.table.Columns
		for len(names) < s.width {
			names = append(names, strconv.Itoa(len(names)+1))
		}
		body = slices.DeleteFunc(slices.Clone(body), func(row []string) bool { return slices.Equal(row, s.table.Columns) })
		column, err := request.Pick(record.Sample{Columns: names, Rows: body})
		if err != nil || column < 0 {
			return err
		}
		s.columns, s.table.Picked = append(s.columns, column), names[column]
	}
	return nil
}
