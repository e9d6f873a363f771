package record

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/beamtally/beamtally/internal/ahead"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/storage"
)

// A Format reads one kind of file. It travels to workers, so its type must be registered
// with encoding/gob. Its errors need not name the file.
type Format interface {
	// Splittable reports whether a range of file can be read without all that is before it.
	Splittable(file File) bool
	// Open returns the records that start within a range. It does no work yet.
	Open(config storage.Config, r Range, request Request) (Source, error)
}

// A Resumer is a [Format] that cannot find a record from the middle of a file, but can read on from one.
type Resumer interface {
	// Resumes reports whether file can be read in ranges that are Exact.
	Resumes(file File) bool
}

// A Request is what a format is asked for. A [Reader] makes the rest of a [Query] out of that.
type Request struct {
	// These are as in a query.
	Fields                []string
	FieldsOnly, WantsHead bool
	Verbatim, Unchanged   bool
	Pick                  func(Sample) (column int, err error)
	Wanted                func(position uint64) bool
	Resolution            Resolution
	Delimiter             string

	// Names holds the Fields, and the query's Names.
	Names []string
	// Values asks for a batch's Values, and Readable for the whole records among its Readable.
	Values, Readable bool
	// Unpacked is how many of the last Fields are only needed for their values. A list or an object in one of
	// those is then missing, and the values within it are among the batch's Values.
	Unpacked int
	// WordsWillDo is set with Values if only their words are needed. A format may then give
	// batches whose Records are words, and that have no ValueEnds.
	WordsWillDo bool
}

// NeedsEncodingCheck reports whether invalid text could go unnoticed into a result. It cannot if only
// timestamps are counted, or if the file has been read before.
func (r Request) NeedsEncodingCheck() bool { return !r.CountsTimes() && r.Wanted == nil }

// CountsTimes reports whether the request has a Resolution, and no other field than that of the time.
func (r Request) CountsTimes() bool {
	return r.Resolution.Step > 0 && (len(r.Fields) == 0 || len(r.Fields) == 1 && r.Pick == nil)
}

// NamesAField reports whether any field is given by its name and not by its number.
func (r Request) NamesAField() bool {
	return slices.ContainsFunc(r.Names, func(field string) bool { return Number(field) == 0 })
}

// Number returns the number of a field that is given by one, and otherwise 0.
func Number(field string) int {
	number, err := strconv.ParseUint(field, 10, 31)
	if err != nil {
		return 0
	}
	return int(number)
}

// A Source is the records of one range.
type Source interface {
	// Each calls use with batches until none is left. Any number of goroutines may call it
	// at once, and each batch goes to one of them. One alone gets them in order.
	Each(ctx context.Context, use func(*Batch) error) error
	// Close is called once, when no goroutine uses the source any more.
	Close() Stats
}

// Stats is what has been read.
type Stats struct {
	// Bytes is as they are stored. Records counts whole ones, whatever the query's unit.
	Bytes, Records int64
	// Filtered counts those that a [Condition] has left out.
	Filtered int64
	// Table says what the records were like.
	Table Table
	// InvalidText is set if some text was not valid in its encoding.
	InvalidText bool
}

// A Split is one element's worth of input.
type Split struct {
	Ranges []Range
	// Formats is what the Format of each file is an index of.
	Formats []Format
	// Where holds the conditions that a record must meet.
	Where []string
	// Siblings is the number of splits of the input.
	Siblings int
	Storage  storage.Config
}

// A Range is part or all of a file, in stored bytes.
type Range struct {
	File       File
	Start, End int64
	// Exact is set for a [Resumer] if records are known to start at both ends, or the file does.
	Exact bool
}

// A File is what a job keeps of a listed file. There may be millions.
type File struct {
	Path    storage.Path
	Kind    storage.Kind
	Format  uint16
	Size    int64
	Version string
	// Position is that of the file's first byte. Those of its records lie below
	// Position + Room.
	Position, Room uint64
	// Section, if set, is the size of the sections into which a bzip2 file is cut. A section belongs to the range in
	// which it starts. How much text lies before it is not known, so each has an equal share of the Room.
	Section int64
	// Copy, if set, is read in place of Path, which was a pipe.
	Copy storage.Path
	// fetched is set by a [Reader] that has asked for all of the file ahead.
	fetched *ahead.Future[[]byte]
}

// NewFile returns the file that a listing describes, as the only one of an input.
func NewFile(info storage.Info) File {
	return File{Path: info.Path, Kind: info.Kind, Size: info.Size, Version: info.Version, Room: math.MaxInt64}
}

// Codec returns how the file is compressed.
func (f File) Codec() codec.Codec {
	if c := codec.ForFile(string(f.Path)); c != codec.None || f.Kind != storage.GzipEncoded {
		return c
	}
	return codec.Gzip
}

// SectionRoom returns how many positions each section has. A file without sections is one.
func (f File) SectionRoom() uint64 {
	if f.Section == 0 {
		return f.Room
	}
	return f.Room / uint64(f.Size/f.Section+1)
}

// Suffix returns the suffix under the codec's and any rotation's, in lower case.
func (f File) Suffix() string {
	name := strings.ToLower(f.Path.Base())
	name = strings.TrimSuffix(name, codec.ForFile(name).Suffix())
	if strings.TrimRight(name, "0123456789") != name { // which spares most names the pattern
		name = rotation().ReplaceAllString(name, "")
	}
	return path.Ext(name)
}

// rotation is as in a.csv.1 and a.csv-20240309. The pieces that split makes have two digits, and no header.
var rotation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\.\d|[.-]\d{4}-?\d\d-?\d\d)$`) })

// Open reads the stored bytes from offset on, up to the size that was listed.
func (f File) Open(ctx context.Context, config storage.Config, offset int64) (io.ReadCloser, error) {
	return f.OpenPart(ctx, config, offset, f.info().Length()-offset)
}

// OpenPart reads so many stored bytes from offset on.
func (f File) OpenPart(ctx context.Context, config storage.Config, offset, length int64) (io.ReadCloser, error) {
	if f.fetched != nil {
		content, err := f.fetched.Wait()
		return io.NopCloser(io.NewSectionReader(bytes.NewReader(content), offset, length)), err
	}
	files, err := config.FileSystem(f.info().Path)
	if err != nil {
		return nil, err
	}
	return files.Open(ctx, f.info(), offset, length)
}

func (f File) readAll(ctx context.Context, config storage.Config) ([]byte, error) {
	stored, err := f.Open(ctx, config, 0)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	content := make([]byte, f.Size)
	_, err = io.ReadFull(stored, content)
	return content, err
}

func (f File) info() storage.Info {
	return storage.Info{Path: cmp.Or(f.Copy, f.Path), Kind: f.Kind, Size: f.Size, Version: f.Version}
}

// Size returns about how much text s holds.
func (s Split) Size() (size int64) {
	const compression, unknown = 8, 1 << 40
	for _, r := range s.Ranges {
		switch {
		case r.File.Kind == storage.Pipe:
			return unknown
		case r.File.Codec() != codec.None, r.File.Suffix() == ".parquet":
			size += (r.End - r.Start) * compression
		default:
			size += r.End - r.Start
		}
	}
	return size
}
