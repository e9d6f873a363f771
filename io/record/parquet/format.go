// Package parquet is the format of Parquet files.
//
// A row group belongs to the range in which it starts. Only the columns that are asked for are read,
// and their values are given as text: dates and timestamps as in RFC 3339. A whole record is a
// row's values in a form that only this package reads.
package parquet

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/io/storage"
)

func init() {
	gob.Register(Format{})
	gob.Register(shape{})
}

// Format is a [record.Format].
type Format struct{}

// Splittable is true for any file that can be read at all.
func (Format) Splittable(file record.File) bool { return file.Kind == storage.File && file.Size > 0 }

// Open returns the rows of the row groups that start within r.
func (Format) Open(config storage.Config, r record.Range, request record.Request) (record.Source, error) {
	if r.File.Kind != storage.File || r.File.Codec() != codec.None {
		return nil, fault.Input("Parquet is read from its end, so it must be a plain file, and no pipe or archive")
	}
	return &source{config: config, Range: r, request: request}, nil
}

type source struct {
	record.Range
	config  storage.Config
	request record.Request

	once    sync.Once
	err     error
	columns []column
	// asked holds the index of each field among the columns.
	asked  []int
	groups []group
	table  record.Table

	taken, records atomic.Int64
}

type group struct {
	parquet.RowGroup
	firstRow, storedSize int64
}

func (s *source) Each(ctx context.Context, use func(*record.Batch) error) error {
	s.once.Do(func() { s.err = guarded(func() error { return s.open(ctx) }) })
	read := s.read
	if s.err == nil && s.request.CountsTimes() && len(s.asked) == 1 && s.columns[s.asked[0]].clock.unit > 0 && !s.columns[s.asked[0]].repeated {
		counter := &timeCounter{batch: &record.Batch{}}
		read = func(g group, use func(*record.Batch) error) error { return s.readTimes(g, counter, use) }
	}
	if s.request.Unchanged && s.request.Wanted != nil {
		read = (&packer{source: s}).read
	}
	for s.err == nil {
		next := s.taken.Add(1) - 1
		if next >= int64(len(s.groups)) {
			return nil
		}
		var useErr error
		err := guarded(func() error {
			return read(s.groups[next], func(b *record.Batch) error {
				useErr = cmp.Or(ctx.Err(), use(b))
				return useErr
			})
		})
		if err != nil {
			return cmp.Or(useErr, err)
		}
		s.records.Add(s.groups[next].NumRows())
		meter.Of(ctx).Read.Add(s.groups[next].storedSize)
	}
	return s.err
}

// guarded names the library's errors for what they are. It panics on some damage.
func guarded(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Input("it is damaged, or is not Parquet: %v", cause)
		}
	}()
	err = read()
	if _, ofStorage := errors.AsType[*fs.PathError](err); err == nil || ofStorage || errors.Is(err, fault.ErrInput) || errors.Is(err, fault.ErrLimit) {
		return err
	}
	return fault.Input("it is damaged, or is not Parquet: %w", err)
}

func (s *source) open(ctx context.Context) error {
	const readSize = 1 << 20
	file, err := parquet.OpenFile(readerAt{ctx, s.config, s.File}, s.File.Size,
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(int(min(readSize, s.File.Size+1))))
	if err != nil {
		return err
	}
	if s.columns, err = columnsOf(file.Schema()); err != nil {
		return err
	}
	if !s.request.FieldsOnly {
		if err := checkIndex(file); err != nil {
			return err
		}
	}
	var all []group
	var rows int64
	for i, rowGroup := range file.RowGroups() {
		start, size := extentOf(file.Metadata().RowGroups[i])
		all, rows = append(all, group{rowGroup, rows, size}), rows+rowGroup.NumRows()
		start = min(max(start, 0), s.File.Size-1)
		if s.Start <= start && start < s.End {
			s.groups = append(s.groups, all[i])
		}
	}
	if uint64(rows) > s.File.Room {
		return fault.Limit("it has more than %d rows, its limit among inputs of this size", s.File.Room)
	}
	if s.table.Shape, err = shapeOf(file); err != nil {
		return err
	}
	for _, c := range s.columns {
		s.table.Columns = append(s.table.Columns, c.name)
	}
	return s.resolve(all)
}

func extentOf(g format.RowGroup) (start, size int64) {
	for _, chunk := range g.Columns {
		start, size = cmp.Or(start, chunk.MetaData.DataPageOffset), size+chunk.MetaData.TotalCompressedSize
	}
	return start, size
}

// resolve finds the columns that are asked for.
func (s *source) resolve(all []group) error {
	for _, field := range s.request.Fields {
		switch at, err := record.FindColumn(s.table.Columns, field); {
		case err != nil:
			return err
		case at < 0 || at >= len(s.columns):
			return record.NoSuchField(field, s.table.Columns)
		default:
			s.asked = append(s.asked, at)
			s.table.SetFound(field, true)
		}
	}
	if s.request.Pick == nil {
		return nil
	}
	rows, err := s.sample(all)
	if len(rows) == 0 || err != nil {
		return err
	}
	picked, err := s.request.Pick(record.Sample{Columns: s.table.Columns, Rows: rows})
	if err == nil && picked >= 0 {
		s.asked, s.table.Picked = append(s.asked, picked), s.table.Columns[picked]
	} else {
		s.request.Resolution = record.Resolution{} // which was meant for that field
	}
	return err
}

// sample returns the file's first rows, with only their top-level values.
func (s *source) sample(all []group) (rows [][]string, err error) {
	first := slices.IndexFunc(all, func(g group) bool { return g.NumRows() > 0 })
	if first < 0 {
		return nil, nil
	}
	rows = make([][]string, min(all[first].NumRows(), batchSize))
	for i, c := range s.columns {
		b := record.Batch{Text: []byte(" ")} // which an empty value points into
		var values []scan.Span
		if !c.nested {
			reader := s.openGroup(all[first], []int{i})
			for err == nil && len(values) < len(rows) {
				if _, err = reader.next(); err == nil {
					values = reader.columns[0].appendSpans(values, &b)
				}
			}
			reader.close()
		}
		if err != nil {
			return nil, err
		}
		for row := range rows {
			rows[row] = append(rows[row], "")
			if values != nil {
				rows[row][i] = string(values[row].In(b.Text))
			}
		}
	}
	return rows, nil
}

func (s *source) Close() record.Stats {
	return record.Stats{Bytes: s.End - s.Start, Records: s.records.Load(), Table: s.table}
}

// readerAt opens the file for each read, which the library makes large.
type readerAt struct {
	ctx    context.Context
	config storage.Config
	file   record.File
}

func (r readerAt) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= r.file.Size {
		return 0, io.EOF
	}
	wanted := min(int64(len(p)), r.file.Size-offset)
	stored, err := r.file.OpenPart(r.ctx, r.config, offset, wanted)
	if err != nil {
		return 0, err
	}
	defer stored.Close()
	n, err := io.ReadFull(stored, p[:wanted])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}
