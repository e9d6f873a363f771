package tally

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

func init() { wire.RegisterFn[copyPipesFn]() }

// Rereadable returns splits that can be read any number of times. It copies a pipe to the Scratch of params.
func Rereadable(s beam.Scope, splits beam.PCollection, params Params) beam.PCollection {
	if needSplits(splits) != nil {
		return splits // what takes them tells
	}
	return beam.ParDo(s.Scope("tally.Rereadable"), &copyPipesFn{Params: wire.Pack(params)}, splits)
}

type copyPipesFn struct{ Params wire.Packed[Params] }

func (fn *copyPipesFn) ProcessElement(ctx context.Context, split record.Split) (record.Split, error) {
	params, err := fn.Params.Unpack()
	for i := 0; err == nil && i < len(split.Ranges); i++ {
		if file := split.Ranges[i].File; file.Kind == storage.Pipe {
			file, err = copyPipe(ctx, file, params)
			split.Ranges = slices.Clone(split.Ranges)
			split.Ranges[i] = record.Range{File: file, End: file.Size}
		}
	}
	return split, fault.Mark(err)
}

func copyPipe(ctx context.Context, file record.File, params Params) (record.File, error) {
	if params.Scratch == "" {
		return file, fault.Params("this job reads %s twice, so it needs a tally.Params.Scratch to copy it to", file.Path)
	}
	files, err := params.Storage.FileSystem(params.Scratch)
	if err != nil {
		return file, err
	}
	pipe, err := file.Open(ctx, params.Storage, 0)
	if err != nil {
		return file, err
	}
	defer pipe.Close()
	path := params.Scratch.Join("pipe-" + rand.Text())
	if err := storage.WriteStream(ctx, files, path, storage.WriteOptions{Temporary: true}, pipe); err != nil {
		return file, err
	}
	info, err := files.Stat(ctx, path)
	file.Copy, file.Kind, file.Size, file.Version = path, info.Kind, info.Size, info.Version
	return file, err
}
