package pipelines

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/near"
	"github.com/beamtally/beamtally/transforms/tally"
)

// Dedup adds a job that writes each distinct record, and its count if counts is set.
func (p *Pipeline) Dedup(ctx context.Context, files Files, params dedup.Params, counts bool) (*Job, error) {
	if err := params.Validate(); err != nil {
		return nil, err
	}
	files.Output.KeysOnly = !counts
	input, except, job, err := p.openDedup(ctx, files, params.Field != 0 || len(params.Fields) > 0, params.Tally)
	if err != nil {
		return nil, err
	}
	splits := input.Splits
	if files.Removed != "" {
		splits = tally.Rereadable(job.scope, splits, job.Tally)
		for i := range except {
			except[i] = tally.Rereadable(job.scope, except[i], job.Tally)
		}
	}
	params.Tally, params.ReadOnce = job.Tally, params.ReadOnce || !input.IsPlain()
	job.Write(dedup.DistinctRuns(job.scope, splits, params, except...))
	return job, p.writeRemoved(ctx, files, func() beam.PCollection { return dedup.Removed(job.scope, splits, params, except...) })
}

// DedupNear adds a job that writes, in their order, the records that resemble no earlier one that it writes.
func (p *Pipeline) DedupNear(ctx context.Context, files Files, params near.Params) (*Job, error) {
	if err := params.Validate(); err != nil {
		return nil, err
	}
	files.Output.KeysOnly = true
	input, except, job, err := p.openDedup(ctx, files, len(params.Fields) > 0, params.Tally)
	if err != nil {
		return nil, err
	}
	params.Tally = job.Tally
	kept, removed := near.DistinctRuns(job.scope, input.Splits, params, except...)
	job.Write(kept)
	return job, p.writeRemoved(ctx, files, removed)
}

// openDedup is open for a job that can have exceptions. It returns their splits too.
func (p *Pipeline) openDedup(ctx context.Context, files Files, byFields bool, means tally.Params) (input *Input, except []beam.PCollection, job *Job, err error) {
	files.Output.KeyName = cmp.Or(files.Output.KeyName, "line")
	files.Input.NeedsOffsets = files.Input.NeedsOffsets || files.Removed != ""
	listed, err := p.listFor(ctx, &files, means)
	if err != nil {
		return nil, nil, nil, err
	}
	if len(files.Except) > 0 {
		other, err := p.listExceptions(ctx, files, listed, byFields)
		if err != nil {
			return nil, nil, nil, fmt.Errorf("pipelines.Files.Except: %w", err)
		}
		except = append(except, textfile.Splits(p.beam.Root(), other))
	}
	if job, err = p.Output(ctx, files.Output, means); err == nil {
		job.Input = listed
	}
	return &Input{listed, textfile.Splits(p.beam.Root(), listed)}, except, job, err
}

func (p *Pipeline) listExceptions(ctx context.Context, files Files, input *textfile.Input, byFields bool) (*textfile.Input, error) {
	if input.Pipe() == storage.Stdin && slices.Contains(files.Except, string(storage.Stdin)) {
		return nil, fault.Params("standard input is the job's own input")
	}
	params := files.Input
	params.Paths, params.Where, params.ComparedWith = files.Except, nil, input
	other, err := p.list(ctx, params)
	if err != nil || byFields {
		return other, err
	}
	for dir, described := range other.Results {
		if described.Layout.Counts && described.Layout.Dialect().Format != "" {
			return nil, fault.Input("the records of %s have counts, so none would match as a whole; name the fields to compare", dir)
		}
	}
	return other, nil
}

func (p *Pipeline) writeRemoved(ctx context.Context, files Files, removed func() beam.PCollection) error {
	if files.Removed == "" {
		return nil
	}
	if err := p.writeBeside(ctx, files, files.Removed, removed()); err != nil {
		return fmt.Errorf("%w: %w", ErrRemoved, err)
	}
	return nil
}
