// Package partfile writes a pipeline's result as Hadoop does: a folder of sorted
// part files, and an empty _SUCCESS.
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
	"errors"
	"fmt"
	"strings"

	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/tally"
)

// Stdout is the Dir that prints the result. That needs a runner within this process.
const Stdout = "-"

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

	// Format is [TSV] by default.
	Format Format
	// Separator stands between key and count in TSV. The default is TAB.
	Separator string
	// KeyName names the keys in CSV and JSON. The default is "key".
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
		return errors.New("the output's path is empty")
	case p.Format != "" && p.Format != TSV && p.Format != CSV && p.Format != JSON:
		return fmt.Errorf("unknown format %q: use tsv, csv or json", p.Format)
	case strings.ContainsAny(p.Prefix, `/\`) || storage.Path(p.Prefix).IsHidden() && p.Prefix != "":
		return fmt.Errorf("the prefix of parts cannot be %q: it must hold no slash, and not start with _ or a dot", p.Prefix)
	case p.Compress != codec.None && codec.ForFile(p.Compress.Suffix()) != p.Compress:
		return fmt.Errorf("unknown codec %q", p.Compress)
	}
	return tally.Params{Parts: p.Parts}.Validate()
}

func (p Params) withDefaults() Params {
	p.Prefix, p.Format = cmp.Or(p.Prefix, "part-r"), cmp.Or(p.Format, TSV)
	p.Separator, p.KeyName = cmp.Or(p.Separator, "\t"), cmp.Or(p.KeyName, "key")
	if p.Parts == 0 || p.Dir == Stdout {
		p.Parts = 1
	}
	return p
}

func (p Params) partName(part int) string {
	return fmt.Sprintf("%s-%05d%s", p.Prefix, part, p.Compress.Suffix())
}
