package partfile

import (
	"cmp"
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
)

func init() {
	wire.RegisterFn[readFn]()
}

// Open lists a finished result, for [Read]. It may be one of Hadoop's, or a single file.
func Open(ctx context.Context, config storage.Config, name string) (*result.Stored, error) {
	stored, err := result.Open(ctx, config, name)
	if err == nil && !stored.Marked {
		return nil, fault.Input("%s has no _SUCCESS, so its job may not have finished", name)
	}
	return stored, err
}

// Read returns the rows of a result as a PCollection<KV<string, int64>>, in any format and
// codec. Rows that were written without a count have 1. A result without a description
// must have counts.
func Read(s beam.Scope, stored *result.Stored) beam.PCollection {
	s = s.Scope("partfile.Read")
	parts := make([][]byte, len(stored.Parts))
	for i, part := range stored.Parts {
		parts[i] = wire.Pack(part)
	}
	whole := *stored
	whole.Parts = nil
	return beam.ParDo(s, &readFn{Stored: wire.Pack(whole)}, beam.Reshuffle(s, beam.CreateList(s, parts)))
}

type readFn struct{ Stored wire.Packed[result.Stored] }

func (fn *readFn) ProcessElement(ctx context.Context, packed []byte, emit func(string, int64)) error {
	stored, storedErr := fn.Stored.Unpack()
	part, err := wire.Packed[storage.Info](packed).Unpack()
	if err = cmp.Or(storedErr, err); err == nil {
		_, err = stored.ReadPart(ctx, part, "\t", func(key []byte, count int64) { emit(string(key), count) })
	}
	return fault.Mark(err)
}
