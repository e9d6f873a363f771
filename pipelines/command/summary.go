package command

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/tally"
)

// warn speaks even under --quiet, because it concerns the result.
func (i *invocation) warn(message string) { terminal.Say(i.Name, "warning: "+message) }

func (i *invocation) inform(message string) {
	if !i.quiet {
		terminal.Say(i.Name, message)
	}
}

func (i *invocation) warnOfInput(input *textfile.Input) {
	warn := func(paths []storage.Path, what, then string) {
		if len(paths) > 1 {
			what += fmt.Sprintf(" (and so are %s)", plural(int64(len(paths)-1), "other"))
		}
		if len(paths) > 0 {
			i.warn(fmt.Sprintf("%s is %s, and %s", paths[0], what, then))
		}
	}
	warn(input.Repeated, "reached by more than one argument or link", "counts twice or more, as in Hadoop")
	warn(input.Open, "still open for writing", "is read as far as it has been flushed")
}

func (i *invocation) summarize(job *pipelines.Job) error {
	totals := job.Totals
	encoding, _ := blocks.ParseEncoding(i.Files.Input.Encoding) // which has been validated
	if file := totals.InvalidText.Example; file != "" && encoding == "" {
		i.warn(fmt.Sprintf("%s has text that is not valid Unicode\nInvalid UTF-8 is kept byte for byte. If the file is in another encoding, name that with --encoding.", file))
	} else if file != "" {
		i.warn(fmt.Sprintf("%s has bytes that are not %s, which became U+FFFD\nCheck --encoding.", file, i.Files.Input.Encoding))
	}
	unit := "line"
	if totals.Table.Shape != nil {
		unit = "record"
	}
	if first := totals.Table.Doubtful; first != "" {
		i.warn(fmt.Sprintf("nothing shows whether the first row, %.100q, is a header, so it was taken for data\nSay which with --header=yes or --header=no.", first))
	}
	for _, warning := range slices.Sorted(maps.Keys(totals.Doubts)) {
		if totals.Doubts[warning]*10 >= totals.Records {
			i.warn(warning)
		}
	}
	read := plural(totals.Lines, unit)
	if len(totals.Used) > 0 {
		read += fmt.Sprintf(" by the field %.60q", strings.Join(slices.Sorted(slices.Values(totals.Used)), ", "))
	}
	if totals.Filtered > 0 {
		read += fmt.Sprintf(" (%s left out by --where)", humanize.Comma(totals.Filtered))
	}
	if totals.Filtered > 0 && totals.Filtered == totals.Lines {
		i.warn(fmt.Sprintf("no %s passed --where", unit))
	}
	for _, phrase := range slices.Sorted(maps.Keys(totals.Notes)) {
		note := totals.Notes[phrase]
		read += fmt.Sprintf(" (%s %s)", humanize.Comma(note.Count), phrase)
		i.warn(fmt.Sprintf("%s %s, %s", plural(note.Count, unit), phrase, describeExample(job.Input, note, totals.Table)))
	}
	keys := plural(totals.Distinct, strings.Replace(cmp.Or(i.Keys, "key"), "line", unit, 1))
	if totals.Written != totals.Distinct {
		keys += fmt.Sprintf(" (%s written)", humanize.Comma(totals.Written))
	}
	if i.Removes {
		keys += fmt.Sprintf(", %s removed", humanize.Comma(totals.Records-totals.Written))
	}
	i.inform(strings.Join([]string{
		plural(int64(job.Input.Len()), "file"), humanize.Bytes(uint64(totals.Bytes)), read, keys,
		fmt.Sprintf("%.2f s", time.Since(i.start).Seconds()),
	}, ", "))
	if !i.counters {
		return nil
	}
	_, err := fmt.Fprintf(os.Stderr, "Counters: 4\n\tMap-Reduce Framework\n\t\tMap input records=%d\n\t\tMap output records=%d\n"+
		"\t\tReduce input groups=%d\n\t\tReduce output records=%d\n", totals.Lines, totals.Records, totals.Distinct, totals.Written)
	return err
}

func describeExample(input *textfile.Input, note tally.Note, table record.Table) string {
	file, offset := input.Locate(note.Position)
	isParquet := table.Shape != nil && table.Shape.Dialect().Format == "parquet"
	switch {
	case note.Example == "" && isParquet: // its other columns may not have been read
		return "each with that field empty or null"
	case note.Example == "":
		return "all of them blank"
	case offset == record.UnknownOffset:
		return fmt.Sprintf("such as %q in %s", note.Example, file)
	case isParquet:
		return fmt.Sprintf("such as row %d of %s", offset+1, file)
	}
	return fmt.Sprintf("such as %q at byte %d of %s", note.Example, offset, file)
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
