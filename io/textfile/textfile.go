// Package textfile reads text files on any storage into a pipeline.
//
// Inputs are listed before the pipeline starts, so a mistyped path fails at once
// on every runner:
//
//	input, err := textfile.List(ctx, textfile.Params{Paths: []string{"logs/*.gz"}})
//	splits := textfile.Splits(s, input) // for words, dedup and dates
//	lines := textfile.Lines(s, splits)  // for anything else
//
// LF, CRLF and CR end lines. A byte order mark is dropped, UTF-16 that has one is
// decoded, and invalid UTF-8 is kept byte for byte. A file is read to the size that
// it had when it was listed; one that has shrunk or been replaced fails the job.
package textfile

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/text/lines"
	"github.com/beamtally/beamtally/io/storage"
)

func init() {
	wire.RegisterElement(encodeSplit, decodeSplit)
	register.DoFn3x1[context.Context, Split, func(string), error](&linesFn{})
	register.Emitter1[string]()
}

// Split is an element that names some ranges of files. Pass it on as it is: its
// fields are not part of the API.
type Split = lines.Split

func encodeSplit(split Split) ([]byte, error) { return wire.Pack(split), nil }
func decodeSplit(data []byte) (Split, error)  { return wire.Packed[Split](data).Unpack() }

// Params says what to read, and how.
type Params struct {
	// Paths are files, folders and globs, by Hadoop's rules; "-" is standard input.
	// A path that is exactly the name of a file means that file, even a hidden one.
	Paths []string
	// Recursive reads folders within folders, which otherwise are an error.
	Recursive bool
	// IgnoreSubfolders skips them instead, unless Recursive is set.
	IgnoreSubfolders bool

	// Encoding is a name from the WHATWG's list, such as "gbk". The default is UTF-8.
	Encoding string
	// Raw takes every file as bytes, as Hadoop does: UTF-16 is not decoded, and
	// what is not text is not refused.
	Raw bool
	// RecordDelimiter, if set, ends lines in place of LF, CRLF and CR.
	RecordDelimiter string
	// MaxLine is the longest line in bytes, or for a word count the longest word.
	// The default is 256 MiB, and the most is 1 GiB.
	MaxLine int64

	// SplitSize is how many stored bytes make an element. The default is from 64 MiB
	// to 4 GiB, for about 256 splits. It is raised to give at most 20,000. On one
	// machine, a single split is fastest.
	SplitSize int64
	// MaxFiles is how many files may be listed. The default is 1,000,000.
	MaxFiles int
	// Storage says what the paths mean.
	Storage storage.Config
}

// Validate reports what is wrong with p, without looking at any file.
func (p Params) Validate() error {
	_, err := p.format()
	return err
}

func (p Params) format() (lines.Format, error) {
	if p.MaxLine < 0 || p.MaxLine > lines.LargestMaxLine {
		return lines.Format{}, fmt.Errorf("--max-line can be at most %s", humanize.IBytes(lines.LargestMaxLine))
	}
	encoding, err := lines.ParseEncoding(p.Encoding)
	return lines.Format{Encoding: encoding, Delimiter: p.RecordDelimiter, Raw: p.Raw, MaxLine: int(p.MaxLine)}, err
}

// Input is the listed files of a job, in order.
type Input struct {
	// Repeated names the files that more than one path reached. As in Hadoop, they
	// are read once for each.
	Repeated []storage.Path

	params Params
	format lines.Format
	files  []lines.File
}

// Len returns the number of files.
func (in *Input) Len() int { return len(in.files) }

// Paths returns the path of each file.
func (in *Input) Paths() []storage.Path {
	paths := make([]storage.Path, len(in.files))
	for i, file := range in.files {
		paths[i] = file.Path
	}
	return paths
}

// Size returns the stored size of the files.
func (in *Input) Size() (size int64) {
	for _, file := range in.files {
		size += file.Size
	}
	return size
}

// Pipe returns the first input that only this process can read, or "".
func (in *Input) Pipe() storage.Path {
	for _, file := range in.files {
		if file.Kind == storage.Pipe {
			return file.Path
		}
	}
	return ""
}

// Splits returns the input as a PCollection<Split>, spread over the workers.
func Splits(s beam.Scope, input *Input) beam.PCollection {
	s = s.Scope("textfile.Splits")
	return beam.Reshuffle(s, beam.CreateList(s, input.splits()))
}

// splits packs small files together and cuts large ones. There is always one.
func (in *Input) splits() []Split {
	const (
		minSize, maxSize, wantedSplits, maxSplits = 64 << 20, 4 << 30, 256, 20000
		// openCost is what opening a file is worth in bytes read.
		openCost = 64 << 10
	)
	size := cmp.Or(in.params.SplitSize, min(max(in.Size()/wantedSplits, minSize), maxSize))
	size = max(size, in.Size()/maxSplits, 1)
	// A position is the file's number above, and the offset within it below.
	offsetBits := 64 - bits.Len(uint(len(in.files)))
	splits, room := []Split{{}}, size
	for number, file := range in.files {
		file.Position = uint64(number) << offsetBits
		for start, done := int64(0), false; !done; {
			if room <= 0 {
				splits, room = append(splits, Split{}), size
			}
			end := file.Size
			if in.format.Splittable(file) {
				end = start + min(room, file.Size-start)
			}
			last := &splits[len(splits)-1]
			last.Ranges = append(last.Ranges, lines.Range{File: file, Start: start, End: end})
			room, start, done = room-(end-start)-openCost, end, end == file.Size
		}
	}
	for i := range splits {
		splits[i].Format, splits[i].Siblings, splits[i].Storage = in.format, len(splits), in.params.Storage
	}
	return splits
}

// Lines turns a PCollection<Split> into a PCollection<string> of its lines.
func Lines(s beam.Scope, splits beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("textfile.Lines"), &linesFn{}, splits)
}

type linesFn struct{}

func (*linesFn) ProcessElement(ctx context.Context, split Split, emit func(string)) error {
	return wire.Mark(lines.EachLine(ctx, split, func(line []byte) error {
		emit(string(line))
		return nil
	}))
}

// ReadLines returns the lines of an input of at most limit bytes, outside any
// pipeline.
func (in *Input) ReadLines(ctx context.Context, limit int) (all []string, err error) {
	size := 0
	for _, split := range in.splits() {
		err := lines.EachLine(ctx, split, func(line []byte) error {
			if size += len(line) + 1; size > limit {
				return fmt.Errorf("the text is above the limit of %s", humanize.IBytes(uint64(limit)))
			}
			all = append(all, string(line))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
