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
	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/lines"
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

func (p Params) format() (record.Format, error) {
	if p.MaxLine < 0 || p.MaxLine > blocks.LargestMaxLine {
		return nil, fault.Params("textfile.Params.MaxLine can be at most %s", humanize.IBytes(blocks.LargestMaxLine))
	}
	encoding, err := blocks.ParseEncoding(p.Encoding)
	text := blocks.Settings{Encoding: encoding, Raw: p.Raw, MaxLine: int(p.MaxLine)}
	return lines.Format{Text: text, Terminator: p.RecordDelimiter}, err
}

// Input is the listed files of a job, in order.
type Input struct {
	// Repeated names the files that more than one path reached. As in Hadoop, they
	// are read once for each.
	Repeated []storage.Path
	// Open names the files on HDFS that are still being written. They are read as far
	// as they had been flushed.
	Open []storage.Path

	params Params
	format record.Format
	files  []record.File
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
