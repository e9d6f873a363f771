// Dedup removes duplicate lines or records.
package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/pipelines/command"
	"github.com/beamtally/beamtally/pipelines/command/options"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/near"
)

const examples = `Remove duplicate lines or records.
  dedup list.txt                             print each distinct line, sorted
  dedup lists/ out                           write out/part-r-00000, as Hadoop does
  dedup --field=email --ignore-case --keep=max:updated people.csv
  dedup --near --field=text corpus/ clean    remove near-duplicates too
`

// request is what the command's own options ask for.
type request struct {
	exact   dedup.Params
	near    near.Params
	counts  bool
	except  []string
	removed string
}

func main() {
	var r request
	os.Exit(command.Command{
		Name: "dedup", Examples: examples, Sample: command.TutorialLines,
		Keys: "distinct line", Removes: true,
		Flags: r.declare, Validate: r.validate, Add: r.add,
		FlagOf: map[string]string{
			"dedup.Params.Field": "--field", "dedup.Params.Keep": "--keep",
			"near.Params.Threshold": "--near", "near.Params.Shingle": "--shingle",
		},
	}.Main())
}

func (r *request) declare(flags *options.Set) {
	flags.List(&r.exact.Fields, "field", "F: compare only this field, by name or number; may be repeated")
	flags.Switch(&r.exact.IgnoreCase, "ignore-case", "take Line and line as the same")
	flags.Switch(&r.exact.Trim, "trim", "ignore blanks around what is compared")
	options.Text(flags, &r.exact.Keep, "keep", "WHICH: first, last, max:FIELD or min:FIELD (first)")
	options.Text(flags, &r.exact.Order, "order", "NAME: sorted or first-seen (sorted)")
	flags.Switch(&r.counts, "count", "add how often each record occurs")
	flags.Switch(&r.exact.Repeated, "repeated", "keep only records that occur more than once")
	flags.Share(&r.near.Threshold, near.DefaultThreshold, "near", "remove what is 0.8 similar to an earlier text; --near=0.7 sets that")
	options.Count(flags, &r.near.Shingle, "shingle", "N: words in a row that --near compares (5)")
	flags.List(&r.except, "except", "PATH: leave out what is in these files; may be repeated")
	options.Text(flags, &r.removed, "removed", "DIR: write there where each removed record and its match are")
}

func (r *request) validate() error {
	isNear, exact := r.near.Threshold != 0, r.exact
	switch {
	case !isNear && r.near.Shingle != 0:
		return errors.New("--shingle needs --near")
	case isNear && (r.counts || exact.Repeated || cmp.Or(exact.Keep, "first") != "first" || exact.Order == dedup.Sorted):
		return errors.New("--near keeps the first of similar records in the input's order, so --count, --repeated, --keep and --order cannot apply")
	case r.removed != "" && exact.Repeated:
		return errors.New("--repeated leaves out records that have no match, so --removed cannot list them")
	case r.removed == "-":
		return errors.New("--removed needs a folder")
	}
	return cmp.Or(exact.Validate(), r.near.Validate())
}

func (r *request) add(ctx context.Context, p *pipelines.Pipeline, settings command.Settings) (*pipelines.Job, error) {
	files := settings.Files
	files.Except, files.Removed, files.Output.TrailingSeparator = r.except, r.removed, settings.HadoopCompat
	r.exact.Tally, r.near.Tally, r.near.Fields = settings.Tally, settings.Tally, r.exact.Fields
	if r.near.Threshold != 0 {
		return p.DedupNear(ctx, files, r.near)
	}
	return p.Dedup(ctx, files, r.exact, r.counts)
}
