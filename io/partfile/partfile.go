// Package partfile writes a pipeline's result as Hadoop does: a folder of sorted
// part files, and an empty _SUCCESS. It also reads such a result.
//
//	out, err := partfile.Claim(ctx, partfile.Params{Dir: "hdfs:///out"})
//	defer out.Close(ctx)
//	partfile.Write(s, counts, out)
//	_, err = beam.Run(ctx, runner, p)
//	totals, err := out.Confirm(ctx)
//
// _SUCCESS stands only beside a complete result that is on disk, and Confirm
// succeeds only if this job wrote it. Unless it has, Close removes what the job
// created and puts back what it replaced.
package partfile

import (
	"cmp"
	"strings"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/tally"
)

// Stdout is the Dir that prints the result. That needs a runner within this process.
const Stdout = "-"

// A Format is how a key and its count become a line.
type Format = result.Format

// The formats, which package result describes.
const (
	TSV  = result.TSV
	CSV  = result.CSV
	JSON = result.JSON
)

// Params says where a result goes, and in what form.
type Params struct {
	// Dir is the folder, which must not exist, or [Stdout].
	Dir string
	// Overwrite allows a Dir that holds only the output or leftovers of a job. The
	// old result stays until the new one is complete, and a job that is still
	// writing there fails.
	Overwrite bool
	// Parts is the number of files, among which Hadoop's partitioner shares the
	// keys. The default is 1, and a printed result is always one.
	Parts int
	// Prefix starts each file's name. The default is "part-r".
	Prefix string
	// Compress is the codec of the parts. The default is none.
	Compress codec.Codec
	// OmitSuccess leaves out _SUCCESS.
	OmitSuccess bool

	// Format is [TSV] by default. Records that a job keeps are by default in their own format.
	Format Format
	// Separator stands between key and count in TSV. The default is TAB.
	Separator string
	// KeyName names a key of one column in CSV and JSON. The default is the job's own
	// name for it, or else "key".
	KeyName string
	// KeysOnly leaves out the counts.
	KeysOnly bool
	// TrailingSeparator ends each line of keys only with the separator, as a Hadoop
	// job with empty values does.
	TrailingSeparator bool

	// Scratch is an existing folder in which the job makes a private one for its
	// scratch files. By default they are inside Dir, or in the system's temporary
	// folder for a printed result.
	Scratch string
	// Unattended is for a launcher that will not wait for the job. The job then
	// cleans up by itself when it succeeds.
	Unattended bool
	// Storage says what the paths mean.
	Storage storage.Config
}

// Validate reports what is wrong with p, without looking at any file.
func (p Params) Validate() error {
	switch {
	case p.Dir == "":
		return fault.Params("the output's path is empty")
	case p.Format != "" && p.Format != TSV && p.Format != CSV && p.Format != JSON:
		return fault.Params("unknown format %q: use tsv, csv or json", p.Format)
	case strings.ContainsAny(p.Prefix, `/\`) || storage.Path(p.Prefix).IsHidden() && p.Prefix != "":
		return fault.Params("the prefix of parts cannot be %q: it must hold no slash, and not start with _ or a dot", p.Prefix)
	case p.Compress != codec.None && codec.ForFile(p.Compress.Suffix()) != p.Compress:
		return fault.Params("unknown codec %q", p.Compress)
	}
	return tally.Params{Parts: p.Parts}.Validate()
}

func (p Params) withDefaults() Params {
	p.Prefix = cmp.Or(p.Prefix, "part-r")
	p.Separator = cmp.Or(p.Separator, "\t")
	if p.Parts == 0 || p.Dir == Stdout {
		p.Parts = 1
	}
	return p
}

// layout returns how the rows of runs with a schema are written.
func (p Params) layout(schema tally.Schema) result.Layout {
	layout := result.Layout{Format: cmp.Or(p.Format, TSV), Columns: schema.Columns, Counts: !p.KeysOnly}
	if schema.Keeps >= tally.FirstValue {
		layout.Columns = nil
	}
	if len(layout.Columns) == 0 || len(layout.Columns) == 1 && p.KeyName != "" {
		layout.Columns = []string{cmp.Or(p.KeyName, "key")}
	}
	if layout.Format == TSV {
		layout.Separator, layout.TrailingSeparator, layout.Escaped = p.Separator, p.TrailingSeparator, len(layout.Columns) > 1 || schema.AnyText
	}
	return layout
}
