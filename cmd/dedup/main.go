// Dedup removes duplicate lines from text files.
package main

import (
	"context"
	"os"

	"github.com/beamtally/beamtally/internal/cli"
	"github.com/beamtally/beamtally/internal/command/options"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/dedup"
)

const examples = `Remove duplicate lines.
  dedup list.txt                             print each distinct line, sorted
  dedup lists/ out                           write out/part-r-00000, as Hadoop does
  dedup --field=2 --delimiter=, --order=first-seen people.csv
`

func main() {
	var params dedup.Params
	var counts bool
	os.Exit(cli.Command{
		Name: "dedup", Examples: examples, Sample: cli.TutorialLines,
		Keys: "distinct line", Unmatched: func() string { return "without that field" },
		Flags: func(flags *options.Set) {
			cli.FieldFlags(flags, &params.Field, &params.Delimiter, "compare only")
			flags.Switch(&params.IgnoreCase, "ignore-case", "take Line and line as the same, and keep the first")
			options.Text(flags, &params.Order, "order", "NAME: sorted or first-seen (sorted)")
			flags.Switch(&counts, "count", "add how often each line occurs")
			flags.Switch(&params.Repeated, "repeated", "keep only lines that occur more than once")
		},
		Params: &params,
		Add: func(ctx context.Context, p *pipelines.Pipeline, settings cli.Settings) (*pipelines.Job, error) {
			params.Tally, settings.Files.Output.TrailingSeparator = settings.Tally, settings.HadoopCompat
			return p.Dedup(ctx, settings.Files, params, counts)
		},
	}.Main())
}
