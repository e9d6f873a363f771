package pipelines

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/transforms/tally"
)

// An Input is files that have been listed for a pipeline.
type Input struct {
	*textfile.Input
	// Splits is a PCollection<textfile.Split>.
	Splits beam.PCollection
}

// A Job is one output of a pipeline.
type Job struct {
	// Input is what the job reads, or for [Pipeline.Output] what was last read before it.
	Input *textfile.Input
	// Tally fits the output and the runner. Give it to the transform whose runs are written.
	Tally tally.Params
	// Totals is set when the pipeline has run.
	Totals tally.Totals

	scope   beam.Scope
	output  *partfile.Output
	written bool
}

// Dir returns the resolved output folder, or "" if the result is printed.
func (j *Job) Dir() storage.Path { return j.output.Dir() }

// ReaderLeft is that of [partfile.Output].
func (j *Job) ReaderLeft() bool { return j.output.ReaderLeft() }

// Write writes the job's result, which may be anything that [partfile.Write] takes.
func (j *Job) Write(result beam.PCollection) {
	j.written = true
	partfile.Write(j.scope, result, j.output)
}

const (
	// remoteInline is little, because runners hold a whole group in one message.
	remoteInline = 32 << 20
	// fileMemory is what a listed file takes of the budget, in all its copies.
	fileMemory = 300
)

// Read lists files, which no output of the pipeline may then replace.
func (p *Pipeline) Read(ctx context.Context, params textfile.Params) (*Input, error) {
	input, err := p.list(ctx, params)
	if err != nil {
		return nil, err
	}
	return &Input{input, textfile.Splits(p.beam.Root(), input)}, nil
}

func (p *Pipeline) list(ctx context.Context, params textfile.Params) (*textfile.Input, error) {
	if !p.runner.Remote {
		params.SplitSize = cmp.Or(params.SplitSize, math.MaxInt64)
	}
	for _, name := range params.Paths {
		if err := p.checkReach(params.Storage, name); err != nil {
			return nil, err
		}
	}
	input, err := textfile.List(ctx, params)
	if err != nil {
		return nil, err
	}
	if pipe := input.Pipe(); p.runner.Remote && pipe != "" {
		return nil, fault.Params("remote workers cannot read a pipe or standard input (%s)\nSave it to a file that they can reach: dfs -put - hdfs:///path", pipe)
	}
	if err := p.checkInputs(ctx, input.Paths); err != nil {
		return nil, err
	}
	p.inputs = append(p.inputs, input)
	return input, nil
}

// storeLongLists keeps the graph that a service gets small. Dataflow takes one of 10 MB.
func (p *Pipeline) storeLongLists(ctx context.Context) error {
	const long = 1000
	for _, input := range p.inputs {
		if !p.runner.Remote || len(p.jobs) == 0 || input.Len() < long {
			continue
		}
		if err := input.StoreList(ctx, p.jobs[0].Tally.Storage, p.jobs[0].Tally.Scratch); err != nil {
			return err
		}
	}
	return nil
}

// checkInputs refuses inputs that an earlier output would replace.
func (p *Pipeline) checkInputs(ctx context.Context, paths func() []storage.Path) error {
	for _, job := range p.jobs {
		if err := job.output.CheckInputs(ctx, paths()...); err != nil {
			return err
		}
	}
	return nil
}

// Output claims a folder, which [Job.Write] must then be given a result for. Parts and Scratch
// may be set in either of the arguments.
func (p *Pipeline) Output(ctx context.Context, params partfile.Params, means tally.Params) (*Job, error) {
	params, err := agree(params, means)
	if err = cmp.Or(err, p.checkOutputReach(params)); err != nil {
		return nil, err
	}
	if err := p.checkSeparate(ctx, params); err != nil {
		return nil, err
	}
	job, read := &Job{scope: p.beam.Root()}, slices.Clone(p.alsoRead)
	for _, input := range p.inputs {
		job.Input, read = input, append(read, input.Paths()...)
	}
	params.Unattended = p.runner.Async
	if job.output, err = partfile.Claim(ctx, params, read...); err != nil {
		return nil, err
	}
	p.jobs = append(p.jobs, job)

	job.Tally = job.output.Tally(means)
	memory := cmp.Or(means.Memory, engine.DefaultMemory())
	if !p.runner.Remote {
		job.Tally.Memory = max(memory-int64(len(read))*fileMemory, memory/4, 1)
	}
	if !p.runner.is("direct") {
		job.Tally.Inline = cmp.Or(means.Inline, min(remoteInline, memory/8))
	}
	return job, nil
}

// agree returns params with the settings that means has too.
func agree(params partfile.Params, means tally.Params) (partfile.Params, error) {
	params.Parts, params.Scratch = cmp.Or(params.Parts, means.Parts), cmp.Or(params.Scratch, string(means.Scratch))
	switch {
	case means.Parts != 0 && means.Parts != params.Parts:
		return params, fault.Params("tally.Params.Parts is %d, but partfile.Params.Parts is %d", means.Parts, params.Parts)
	case means.Scratch != "" && string(means.Scratch) != params.Scratch:
		return params, fault.Params("tally.Params.Scratch and partfile.Params.Scratch differ")
	}
	return params, params.Validate()
}

func (p *Pipeline) checkSeparate(ctx context.Context, params partfile.Params) error {
	if params.Dir == partfile.Stdout {
		return nil
	}
	dir, err := params.Storage.Resolve(params.Dir)
	if err != nil {
		return err
	}
	for _, job := range p.jobs {
		if job.Dir() == "" {
			continue
		}
		inner, innerErr := params.Storage.FindWithin(ctx, job.Dir(), dir)
		outer, outerErr := params.Storage.FindWithin(ctx, dir, job.Dir())
		if err := cmp.Or(innerErr, outerErr); err != nil {
			return err
		}
		if inner != "" || outer != "" {
			return fault.Params("the outputs %s and %s must be separate folders", job.Dir(), dir)
		}
	}
	return nil
}

func (p *Pipeline) checkOutputReach(params partfile.Params) error {
	if p.runner.Remote && params.Dir == partfile.Stdout {
		return fault.Params("remote workers cannot write to standard output\nName an output folder that they can reach, such as hdfs:///out")
	}
	return cmp.Or(p.checkReach(params.Storage, params.Scratch), p.checkReach(params.Storage, params.Dir))
}

// checkReach refuses a name that remote workers cannot reach, before any server is asked.
func (p *Pipeline) checkReach(config storage.Config, name string) error {
	if !p.runner.Remote || name == "" || name == string(storage.Stdin) {
		return nil
	}
	path, err := config.Resolve(name)
	if err != nil || !path.IsLocal() {
		return err
	}
	if p.runner.is("dataflow") {
		return fault.Params("%s is a local path, which Dataflow's workers cannot see\nUse a gs:// path; dfs -put uploads files", path)
	}
	p.localPath = cmp.Or(p.localPath, path)
	return nil
}
