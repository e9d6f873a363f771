// Package textfile reads lines, CSV, JSON and Parquet on any storage into a pipeline.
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
	"errors"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/csv"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
)

// Params says what to read, and how.
type Params struct {
	// Paths are files, folders and globs, by Hadoop's rules; "-" is standard input.
	// A path that is exactly the name of a file means that file, even a hidden one.
	Paths []string
	// Recursive reads folders within folders, which otherwise are an error.
	Recursive bool
	// IgnoreSubfolders skips them instead, unless Recursive is set.
	IgnoreSubfolders bool

	// Format is that of all files. By default each has that of its suffix, or of the description
	// of the result that it belongs to. Any other file has lines, unless Delimiter is set or a job
	// asks for a field by name.
	Format Format
	// Delimiter is the character between the cells of a table. By default the rows show it.
	Delimiter string
	// Quoting is "csv", "backslash" or "none". The default goes with the delimiter.
	Quoting csv.Quoting
	// Header is "yes" or "no". By default the rows show whether the first is one.
	Header csv.Answer
	// Where holds conditions that a record must all meet, as for [record.ParseCondition].
	Where []string

	// ComparedWith, if set, is an input that these files are only compared with. The lines of a result are
	// then read without their counts. Format, Delimiter, Quoting and Header are ignored for a file whose
	// suffix names another format than that input's. A first row that both share is a header in both, so
	// list these before that input's [Splits].
	ComparedWith *Input

	// Encoding is a name from the WHATWG's list, such as "gbk". The default is UTF-8.
	Encoding string
	// Raw takes every file as bytes, as Hadoop does: UTF-16 is not decoded, and
	// what is not text is not refused. The default Format is then [AsLines].
	Raw bool
	// RecordDelimiter, if set, ends lines in place of LF, CRLF and CR.
	RecordDelimiter string
	// MaxLine is the longest line or record in bytes, or for a word count the longest word.
	// The default is 256 MiB, and the most is 1 GiB.
	MaxLine int64

	// SplitSize is how many stored bytes make an element. The default is from 64 MiB
	// to 4 GiB, for about 256 splits. It is raised to give at most 20,000. On one
	// machine, a single split is fastest.
	SplitSize int64
	// NeedsOffsets has each bzip2 file read by one worker, so that the offset of every record is known.
	NeedsOffsets bool
	// MaxFiles is how many files may be listed, where a path counts once for each 100 bytes.
	// The default is 1,000,000.
	MaxFiles int
	// Storage says what the paths mean.
	Storage storage.Config
}

// Validate reports what is wrong with p, without looking at any file.
func (p Params) Validate() error {
	_, err := p.text()
	return err
}

func (p Params) text() (blocks.Settings, error) {
	if p.MaxLine < 0 || p.MaxLine > blocks.LargestMaxLine {
		return blocks.Settings{}, fault.Params("textfile.Params.MaxLine can be at most %s", humanize.IBytes(blocks.LargestMaxLine))
	}
	encoding, err := blocks.ParseEncoding(p.Encoding)
	return blocks.Settings{Encoding: encoding, Raw: p.Raw, MaxLine: int(p.MaxLine)}, errors.Join(err, p.validateFormat())
}

// Input is the listed files of a job, in order.
type Input struct {
	// Repeated names the files that more than one path reached. As in Hadoop, they
	// are read once for each.
	Repeated []storage.Path
	// Open names the files on HDFS that are still being written. They are read as far
	// as they had been flushed.
	Open []storage.Path
	// Results holds the description of each folder that is a result of ours.
	Results map[storage.Path]*result.Description

	params  Params
	text    blocks.Settings
	formats []record.Format
	files   []record.File
	// listed holds what [Splits] has put in a pipeline.
	listed []*splitsFn
	// weight is what the files take of MaxFiles, in bytes of paths.
	weight int
	// hasLinks is set if any of the files is a link.
	hasLinks bool
	// lastDescribed is the folder of the last part that was named by itself.
	lastDescribed storage.Path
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

// IsPlain reports whether no file is a pipe or compressed, so that a second read costs little.
func (in *Input) IsPlain() bool {
	return !slices.ContainsFunc(in.files, func(file record.File) bool { return file.Kind == storage.Pipe || file.Codec() != codec.None })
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
