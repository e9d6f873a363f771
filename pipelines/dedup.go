package pipelines

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/storage"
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
	input, except, job, err := p.openDedup(ctx, files, params.Tally)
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
	input, except, job, err := p.openDedup(ctx, files, params.Tally)
	if err != nil {
		return nil, err
	}
	params.Tally = job.Tally
	kept, removed := near.DistinctRuns(job.scope, input.Splits, params, except...)
	job.Write(kept)
	return job, p.writeRemoved(ctx, files, removed)
}

// openDedup is open for a job that can have exceptions. It returns their splits too.
func (p *Pipeline) openDedup(ctx context.Context, files Files, means tally.Params) (input *Input, except []beam.PCollection, job *Job, err error) {
	files.Output.KeyName = cmp.Or(files.Output.KeyName, "line")
	if input, err = p.readFor(ctx, &files, means); err != nil {
		return nil, nil, nil, err
	}
	if len(files.Except) > 0 {
		if input.Pipe() == storage.Stdin && slices.Contains(files.Except, string(storage.Stdin)) {
			return nil, nil, nil, fault.Params("standard input cannot be both the input and pipelines.Files.Except")
		}
		params := files.Input
		params.Paths, params.Where, params.ComparedWith = files.Except, nil, input.Input
		other, err := p.Read(ctx, params)
		if err != nil {
			return nil, nil, nil, fmt.Errorf("pipelines.Files.Except: %w", err)
		}
		except = append(except, other.Splits)
	}
	if job, err = p.Output(ctx, files.Output, means); err == nil {
		job.Input = input.Input
	}
	return input, except, job, err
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
