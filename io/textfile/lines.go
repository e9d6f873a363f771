package textfile

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/parquet"
)

func init() {
	wire.RegisterFn[linesFn]()
	register.Emitter1[string]()
}

// Lines turns a PCollection<Split> into a PCollection<string> of its records, as they are written.
// A row of Parquet has no text, and is refused.
func Lines(s beam.Scope, splits beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("textfile.Lines"), &linesFn{}, splits)
}

type linesFn struct{}

func (*linesFn) ProcessElement(ctx context.Context, split Split, emit func(string)) error {
	for _, r := range split.Ranges {
		if split.Formats[r.File.Format] == (parquet.Format{}) {
			return fault.Mark(fault.Params("textfile.Lines cannot give the rows of %s, which is Parquet; ask for its fields in a job", r.File.Path))
		}
	}
	return fault.Mark(record.EachRecord(ctx, split, func(line []byte) error {
		emit(string(line))
		return nil
	}))
}

// ReadLines returns the lines of an input of at most limit bytes, outside any
// pipeline.
func (in *Input) ReadLines(ctx context.Context, limit int) (all []string, err error) {
	size := 0
	for _, split := range in.splits(0) {
		err := record.EachRecord(ctx, split, func(line []byte) error {
			size += len(line) + 1
			if size > limit {
				return fault.Limit("the text is above the limit of %s", humanize.IBytes(uint64(limit)))
			}
			all = append(all, string(line))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
