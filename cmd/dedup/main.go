// Dedup removes duplicate lines or records.
package main

import (
	"context"
	"os"

	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/pipelines/command"
	"github.com/beamtally/beamtally/pipelines/command/options"
	"github.com/beamtally/beamtally/transforms/dedup"
)

const examples = `Remove duplicate lines or records.
  dedup list.txt                             print each distinct line, sorted
  dedup lists/ out                           write out/part-r-00000, as Hadoop does
  dedup --field=email --ignore-case --keep=max:updated people.csv
`

func main() {
	var params dedup.Params
	var counts bool
	os.Exit(command.Command{
		Name: "dedup", Examples: examples, Sample: command.TutorialLines,
		Keys: "distinct line", Removes: true,
		Flags: func(flags *options.Set) {
			flags.List(&params.Fields, "field", "F: compare only this field, by name or number; may be repeated")
			flags.Switch(&params.IgnoreCase, "ignore-case", "take Line and line as the same")
			flags.Switch(&params.Trim, "trim", "ignore blanks around what is compared")
			options.Text(flags, &params.Keep, "keep", "WHICH: first, last, max:FIELD or min:FIELD (first)")
			options.Text(flags, &params.Order, "order", "NAME: sorted or first-seen (sorted)")
			flags.Switch(&counts, "count", "add how often each record occurs")
			flags.Switch(&params.Repeated, "repeated", "keep only records that occur more than once")
		},
		Validate: func() error { return params.Validate() }, //nolint:gocritic // a method value would copy params before the flags are read
		FlagOf: map[string]string{
			"dedup.Params.Field": "--field", "dedup.Params.Keep": "--keep",
		},
		Add: func(ctx context.Context, p *pipelines.Pipeline, settings command.Settings) (*pipelines.Job, error) {
			params.Tally, settings.Files.Output.TrailingSeparator = settings.Tally, settings.HadoopCompat
			return p.Dedup(ctx, settings.Files, params, counts)
		},
	}.Main())
}
