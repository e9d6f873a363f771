package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/transforms/dates"
	"github.com/beamtally/beamtally/transforms/dedup"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

// Files is what a job reads and writes.
type Files struct {
	Input  textfile.Params
	Output partfile.Params
	// AlsoRead holds other files that the job was made from, which it must not replace.
	AlsoRead []storage.Path
}

// ErrRejects marks an error that concerns the folder for lines without a date.
var ErrRejects = errors.New("--rejects")

// A Job is one count within a pipeline.
type Job struct {
	Input *textfile.Input
	// Totals is set when the pipeline has run.
	Totals tally.Totals

	output *partfile.Output
}

// Dir returns the resolved output folder, or "" if the result is printed.
func (j *Job) Dir() storage.Path { return j.output.Dir() }

// WordCount adds a job that writes each word with its count.
func (p *Pipeline) WordCount(ctx context.Context, files Files, params words.Params) (*Job, error) {
	if err := params.Validate(); err != nil {
		return nil, err
	}
	files.Output.KeyName = cmp.Or(files.Output.KeyName, "word")
	job, err := p.open(ctx, files, &params.Tally)
	if err != nil {
		return nil, err
	}
	s := p.Scope().Scope("WordCount")
	partfile.Write(s, words.CountRuns(s, textfile.Splits(s, job.Input), params), job.output)
	return job, nil
}

// Dedup adds a job that writes each distinct line, and its count if counts is set.
func (p *Pipeline) Dedup(ctx context.Context, files Files, params dedup.Params, counts bool) (*Job, error) {
	if err := params.Validate(); err != nil {
		return nil, err
	}
	files.Output.KeyName, files.Output.KeysOnly = cmp.Or(files.Output.KeyName, "line"), !counts
	job, err := p.open(ctx, files, &params.Tally)
	if err != nil {
		return nil, err
	}
	s := p.Scope().Scope("Dedup")
	partfile.Write(s, dedup.DistinctRuns(s, textfile.Splits(s, job.Input), params), job.output)
	return job, nil
}

// DateCount adds a job that writes each date with its number of lines. If rejectsDir
// is set, the lines without a date are written there.
func (p *Pipeline) DateCount(ctx context.Context, files Files, params dates.Params, rejectsDir string) (*Job, error) {
	if err := params.Validate(); err != nil {
		return nil, err
	}
	files.Output.KeyName, params.KeepRejects = cmp.Or(files.Output.KeyName, "date"), rejectsDir != ""
	job, err := p.open(ctx, files, &params.Tally)
	if err != nil {
		return nil, err
	}
	s := p.Scope().Scope("DateCount")
	counts, rejects := dates.CountRuns(s, textfile.Splits(s, job.Input), params)
	partfile.Write(s, counts, job.output)
	if !params.KeepRejects {
		return job, nil
	}
	files.Output = partfile.Params{Dir: rejectsDir, KeysOnly: true, Overwrite: files.Output.Overwrite, Storage: files.Output.Storage}
	out, err := p.claim(ctx, job.Input, files)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRejects, err)
	}
	partfile.Write(s.Scope("Rejects"), rejects, out)
	return job, nil
}

const (
	// remoteInline is little, because runners hold a whole group in one message.
	remoteInline = 32 << 20
	// fileMemory is what a listed file takes of the budget, in all its copies.
	fileMemory = 300
)

// open lists a job's input and claims its output. It fits means to those and to
// the runner.
func (p *Pipeline) open(ctx context.Context, files Files, means *tally.Params) (*Job, error) {
	memory := cmp.Or(means.Memory, engine.DefaultMemory())
	if !p.runner.Remote {
		files.Input.SplitSize = cmp.Or(files.Input.SplitSize, math.MaxInt64)
	}
	files.Input.MaxFiles = cmp.Or(files.Input.MaxFiles, int(min(max(memory*3/4/fileMemory, 1000), 5_000_000)))
	if err := p.checkNames(files); err != nil {
		return nil, err
	}
	input, err := textfile.List(ctx, files.Input)
	if err != nil {
		return nil, err
	}
	if pipe := input.Pipe(); p.runner.Remote && pipe != "" {
		return nil, fmt.Errorf("remote workers cannot read a pipe or standard input (%s)\nSave it to a file that they can reach: dfs -put - hdfs:///path", pipe)
	}
	out, err := p.claim(ctx, input, files)
	if err != nil {
		return nil, err
	}
	*means = out.Tally(*means)
	if !p.runner.Remote {
		means.Memory = max(memory-int64(input.Len())*fileMemory, memory/4, 1)
	}
	if !p.runner.is("direct") {
		means.Inline = cmp.Or(means.Inline, min(remoteInline, memory/8))
	}
	job := &Job{Input: input, output: out}
	p.jobs = append(p.jobs, job)
	return job, nil
}

// checkNames refuses what remote workers cannot reach, before any server is asked.
func (p *Pipeline) checkNames(files Files) error {
	if !p.runner.Remote {
		return nil
	}
	for _, name := range files.Input.Paths {
		if name == string(storage.Stdin) {
			continue // refused with other pipes
		}
		if err := p.checkReach(files.Input.Storage, name); err != nil {
			return err
		}
	}
	if files.Output.Dir == partfile.Stdout {
		return errors.New("remote workers cannot write to standard output\nName an output folder that they can reach, such as hdfs:///out")
	}
	if files.Output.Scratch != "" {
		if err := p.checkReach(files.Output.Storage, files.Output.Scratch); err != nil {
			return err
		}
	}
	return p.checkReach(files.Output.Storage, files.Output.Dir)
}

func (p *Pipeline) checkReach(config storage.Config, name string) error {
	path, err := config.Resolve(name)
	if err != nil || !path.IsLocal() || !p.runner.Remote {
		return err
	}
	if p.runner.is("dataflow") {
		return fmt.Errorf("%s is a local path, which Dataflow's workers cannot see\nUse a gs:// path; dfs -put uploads files", path)
	}
	p.localPath = cmp.Or(p.localPath, path)
	return nil
}

func (p *Pipeline) claim(ctx context.Context, input *textfile.Input, files Files) (*partfile.Output, error) {
	params := files.Output
	if params.Dir != partfile.Stdout {
		dir, err := params.Storage.Resolve(params.Dir)
		if err = cmp.Or(err, p.checkReach(params.Storage, params.Dir)); err != nil {
			return nil, err
		}
		for _, other := range p.outputs {
			if other.Dir() != "" && (other.Dir().Contains(dir) || dir.Contains(other.Dir())) {
				return nil, fmt.Errorf("the outputs %s and %s must be separate folders", other.Dir(), dir)
			}
		}
	}
	params.Unattended = p.runner.Async
	out, err := partfile.Claim(ctx, params, append(input.Paths(), files.AlsoRead...)...)
	if err == nil {
		p.outputs = append(p.outputs, out)
	}
	return out, err
}
