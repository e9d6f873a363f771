package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/transforms/dates"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
)

// Files is what a job reads and writes.
type Files struct {
	Input  textfile.Params
	Output partfile.Params
	// AlsoRead holds other files that the job was made from, which it must not replace.
	AlsoRead []storage.Path
	// Add names earlier results of a word or date count, whose counts are added to the new ones. One
	// may be the output too.
	Add []string
	// Except names files whose records a deduplication leaves out. They are read as Input says, but
	// without its Where, and may have another format.
	Except []string
	// Removed, if set, is a folder for one JSON line about each record that a deduplication removes.
	Removed string
}

// These mark an error that concerns a job's second output.
var (
	ErrRejects = errors.New("the folder for rejects")
	ErrRemoved = errors.New("the folder for removed records")
)

// Add adds a job of one's own, and writes its keys with their counts.
func (p *Pipeline) Add(ctx context.Context, files Files, job tally.Job, means tally.Params) (*Job, error) {
	if _, err := job.NewMapper(); err != nil {
		return nil, err
	}
	input, added, err := p.open(ctx, files, means)
	if err != nil {
		return nil, err
	}
	added.Write(tally.Sum(added.scope, tally.Run(added.scope, input.Splits, job, added.Tally)))
	return added, nil
}

// WordCount adds a job that writes each word with its count.
func (p *Pipeline) WordCount(ctx context.Context, files Files, params words.Params) (*Job, error) {
	if err := params.Validate(); err != nil {
		return nil, err
	}
	files.Output.KeyName = cmp.Or(files.Output.KeyName, "word")
	input, job, earlier, err := p.openCount(ctx, files, params.Schema(), params.Tally)
	if err != nil {
		return nil, err
	}
	params.Tally = job.Tally
	job.Write(words.CountRuns(job.scope, input.Splits, params, earlier...))
	return job, nil
}

// DateCount adds a job that writes each date with its number of lines. If rejectsDir
// is set, the lines without a date are written there.
func (p *Pipeline) DateCount(ctx context.Context, files Files, params dates.Params, rejectsDir string) (*Job, error) {
	if err := params.Validate(); err != nil {
		return nil, err
	}
	files.Output.KeyName = cmp.Or(files.Output.KeyName, "date")
	input, job, earlier, err := p.openCount(ctx, files, params.Schema(), params.Tally)
	if err != nil {
		return nil, err
	}
	params.Tally, params.KeepRejects = job.Tally, rejectsDir != ""
	counts, rejects := dates.CountRuns(job.scope, input.Splits, params, earlier...)
	job.Write(counts)
	if !params.KeepRejects {
		return job, nil
	}
	if err := p.writeBeside(ctx, files, rejectsDir, rejects); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRejects, err)
	}
	return job, nil
}

// writeBeside writes a job's second output, which is plain lines in one part.
func (p *Pipeline) writeBeside(ctx context.Context, files Files, dir string, runs beam.PCollection) error {
	beside, err := p.Output(ctx, partfile.Params{Dir: dir, KeysOnly: true, Overwrite: files.Output.Overwrite, Storage: files.Output.Storage}, tally.Params{})
	if err == nil {
		beside.Write(runs)
	}
	return err
}

// open lists a job's input and claims its output.
func (p *Pipeline) open(ctx context.Context, files Files, means tally.Params) (*Input, *Job, error) {
	if len(files.Except) > 0 || files.Removed != "" {
		return nil, nil, fault.Params("pipelines.Files.Except and pipelines.Files.Removed are for a deduplication")
	}
	input, err := p.listFor(ctx, &files, means)
	if err != nil {
		return nil, nil, err
	}
	job, err := p.Output(ctx, files.Output, means)
	return &Input{input, textfile.Splits(p.beam.Root(), input)}, job, err
}

// listFor lists a job's input, and fills in how many files it may have.
func (p *Pipeline) listFor(ctx context.Context, files *Files, means tally.Params) (*textfile.Input, error) {
	if len(files.Add) > 0 {
		return nil, fault.Params("pipelines.Files.Add is for counts of words and dates")
	}
	memory := cmp.Or(means.Memory, engine.DefaultMemory())
	files.Input.MaxFiles = cmp.Or(files.Input.MaxFiles, int(min(max(memory*3/4/fileMemory, 1000), 5_000_000)))
	// Listing can take long, so what is plainly wrong with the output is told first.
	if err := p.checkOutputReach(files.Output); err != nil {
		return nil, err
	}
	if err := p.checkInputs(ctx, func() []storage.Path { return files.AlsoRead }); err != nil {
		return nil, err
	}
	p.alsoRead = append(p.alsoRead, files.AlsoRead...)
	return p.list(ctx, files.Input)
}
