package pipelines

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/tally"
)

// openCount is open for a job that can add earlier results. It returns their counts too.
func (p *Pipeline) openCount(ctx context.Context, files Files, schema tally.Schema, means tally.Params) (*Input, *Job, []beam.PCollection, error) {
	schema = schema.WithWhere(files.Input.Where)
	names := files.Add
	files.Add = nil
	input, job, err := p.open(ctx, files, means)
	if err != nil {
		return nil, nil, nil, err
	}
	for _, dir := range slices.Sorted(maps.Keys(input.Results)) {
		if input.Results[dir].Job == schema.Name && files.Input.Format == "" && !files.Input.Raw {
			return nil, nil, nil, fault.Input("input %s holds counts of this job, and each would be counted as one\n"+
				"Add them with pipelines.Files.Add, or read them as text with textfile.Params.Format=lines", dir)
		}
	}
	// They are listed after the claim, which puts back a result that a crash had set aside.
	var earlier []beam.PCollection
	for _, name := range names {
		stored, err := p.openEarlier(ctx, files.Input.Storage, name, schema)
		if err != nil {
			return nil, nil, nil, fmt.Errorf("pipelines.Files.Add: %w", err)
		}
		earlier = append(earlier, partfile.Read(job.scope, stored))
	}
	return input, job, earlier, nil
}

// goTogether reports whether counts with these two values of an option can be added.
func goTogether(option, a, b string) bool {
	return a == b || option == "min-count" || option == "fill" || option == "year" && a != "" && b != ""
}

func (p *Pipeline) openEarlier(ctx context.Context, config storage.Config, name string, schema tally.Schema) (*result.Stored, error) {
	if err := p.checkReach(config, name); err != nil {
		return nil, err
	}
	stored, err := partfile.Open(ctx, config, name)
	if err != nil {
		return nil, err
	}
	described := stored.Description
	switch {
	case described == nil:
		return nil, fault.Input("%s has no description, so nothing shows that it was counted in the same way; count its input again", name)
	case described.Job != schema.Name || !described.Layout.Counts:
		return nil, fault.Input("%s does not hold the counts of a %s", name, schema.Name)
	}
	for _, option := range []string{"top", "min-count", "distinct"} {
		if described.Options[option] != "" {
			return nil, fault.Input("%s was made with the option %s, so its counts cannot be added", name, option)
		}
	}
	wanted := result.Options(schema.Options)
	for _, option := range slices.Concat(slices.Sorted(maps.Keys(wanted)), slices.Sorted(maps.Keys(described.Options))) {
		if had := described.Options[option]; !goTogether(option, had, wanted[option]) {
			return nil, fault.Input("%s was counted with other options: its %s is %q, and not %q", name, option, had, wanted[option])
		}
	}
	return stored, nil
}
