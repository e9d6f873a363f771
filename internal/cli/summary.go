package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/internal/command/progress"
	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/internal/text/lines"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/pipelines"
)

// warn speaks even under --quiet, because it concerns the result.
func (i *invocation) warn(message string) { terminal.Say(i.Name, "warning: "+message) }

func (i *invocation) inform(message string) {
	if !i.quiet {
		terminal.Say(i.Name, message)
	}
}

func (i *invocation) warnOfRepeats(repeated []storage.Path) {
	if len(repeated) == 0 {
		return
	}
	others := ""
	if len(repeated) > 1 {
		others = fmt.Sprintf(" (and so are %s)", plural(int64(len(repeated)-1), "other"))
	}
	i.warn(fmt.Sprintf("%s is reached by more than one argument%s, and counts twice or more, as in Hadoop", repeated[0], others))
}

func (i *invocation) summarize(job *pipelines.Job) error {
	totals := job.Totals
	encoding, _ := lines.ParseEncoding(i.Files.Input.Encoding) // which has been validated
	if file := totals.InvalidText.Example; file != "" && encoding == "" {
		i.warn(fmt.Sprintf("%s has text that is not valid Unicode\nInvalid UTF-8 is kept byte for byte. If the file is in another encoding, name that with --encoding.", file))
	} else if file != "" {
		i.warn(fmt.Sprintf("%s has bytes that are not %s, which became U+FFFD\nCheck --encoding.", file, i.Files.Input.Encoding))
	}
	read := plural(totals.Lines, "line")
	if unmatched := totals.Unmatched; unmatched.Count > 0 {
		read += fmt.Sprintf(" (%s %s)", humanize.Comma(unmatched.Count), i.Unmatched())
		i.warn(fmt.Sprintf("%s %s, such as %q", plural(unmatched.Count, "line"), i.Unmatched(), unmatched.Example))
	}
	keys := plural(totals.Distinct, i.Keys)
	if totals.Written != totals.Distinct {
		keys += fmt.Sprintf(" (%s written)", humanize.Comma(totals.Written))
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

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

func (i *invocation) showProgress(job *pipelines.Job, runner pipelines.Runner) (stop func()) {
	// Typed input and Beam's log would get in the way of the line.
	typed := job.Input.Pipe() == storage.Stdin && terminal.Is(os.Stdin)
	if i.quiet || i.verbose || typed {
		return func() {}
	}
	size := job.Input.Size()
	if job.Input.Pipe() != "" {
		size = 0
	}
	return progress.Show(func(elapsed time.Duration) string {
		read, toMerge := progress.Read.Load(), progress.ToMerge.Load()
		switch {
		case runner.Remote:
			return fmt.Sprintf("running on %s for %v", runner.Name, elapsed.Truncate(time.Second))
		case toMerge > 0:
			parts := int64(max(i.Files.Output.Parts, 1))
			percent := progress.Merged.Load() * 100 / toMerge * progress.PartsBegun.Load() / parts
			return fmt.Sprintf("merging, %d%%", min(percent, 100))
		case size > 0 && read >= size:
			return "sorting"
		}
		return progress.Transfer("read", read, size, elapsed)
	})
}
