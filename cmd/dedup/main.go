// Dedup removes duplicate lines from text files.
package main

import (
	"context"
	"os"

	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/pipelines/command"
	"github.com/beamtally/beamtally/pipelines/command/options"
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
	os.Exit(command.Command{
		Name: "dedup", Examples: examples, Sample: command.TutorialLines,
		Keys: "distinct line",
		Flags: func(flags *options.Set) {
			command.FieldFlags(flags, &params.Field, &params.Delimiter, "compare only")
			flags.Switch(&params.IgnoreCase, "ignore-case", "take Line and line as the same, and keep the first")
			options.Text(flags, &params.Order, "order", "NAME: sorted or first-seen (sorted)")
			flags.Switch(&counts, "count", "add how often each line occurs")
			flags.Switch(&params.Repeated, "repeated", "keep only lines that occur more than once")
		},
		Validate: func() error { return params.Validate() },
		FlagOf: map[string]string{
			"dedup.Params.Field": "--field", "dedup.Params.Delimiter": "--delimiter",
		},
		Add: func(ctx context.Context, p *pipelines.Pipeline, settings command.Settings) (*pipelines.Job, error) {
			params.Tally, settings.Files.Output.TrailingSeparator = settings.Tally, settings.HadoopCompat
			return p.Dedup(ctx, settings.Files, params, counts)
		},
	}.Main())
}
