package textfile

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

func init() {
	wire.RegisterElement(encodeSplit, decodeSplit)
	wire.RegisterFn[splitsFn]()
	register.Emitter1[Split]()
}

// Split is an element that names some ranges of files. Pass it on as it is.
type Split = record.Split

func encodeSplit(split Split) ([]byte, error) { return wire.TryPack(split) }
func decodeSplit(data []byte) (Split, error)  { return wire.Packed[Split](data).Unpack() }

// IsSplits reports whether col is a PCollection<Split>.
func IsSplits(col beam.PCollection) bool { return col.Type().Type() == reflect.TypeFor[Split]() }

// Splits returns the input as a PCollection<Split>, spread over the workers. In the order
// of positions, its records come after those of earlier calls in the pipeline.
func Splits(s beam.Scope, input *Input) beam.PCollection {
	s = s.Scope("textfile.Splits")
	start := beam.Impulse(s)
	number, err := numberOf(start)
	if err != nil {
		start = wire.Refuse(s, err)
	}
	fn := &splitsFn{Splits: wire.Pack(input.splits(number))}
	input.listed = append(input.listed, fn)
	return beam.Reshuffle(s, beam.ParDo(s, fn, start))
}

// A position is the number of its input above, and a place within that input below.
const placeBits = 64 - record.InputBits

// numberOf returns the number by which Beam knows a collection. It is all that tells
// the inputs of a pipeline apart, and grows as the pipeline is built.
func numberOf(col beam.PCollection) (number uint64, err error) {
	const limit = 1 << (64 - placeBits)
	if _, err := fmt.Sscanf(col.String(), "{%d:", &number); err != nil {
		return 0, fmt.Errorf("the collection %v has no number: %w", col, err)
	}
	if number >= limit {
		return 0, fault.Limit("textfile.Splits must be called before a pipeline has %d collections", limit)
	}
	return number, nil
}

// StoreList moves the list of files out of the pipeline's graph, into a folder that the workers reach. Call
// it after [Splits] and before the pipeline runs. The caller removes the folder afterwards.
func (in *Input) StoreList(ctx context.Context, config storage.Config, dir storage.Path) error {
	files, err := config.FileSystem(dir)
	for i := 0; err == nil && i < len(in.listed); i++ {
		fn, path := in.listed[i], dir.Join("files-"+rand.Text())
		if err = storage.WriteFile(ctx, files, path, storage.WriteOptions{SizeHint: int64(len(fn.Splits)), Temporary: true}, fn.Splits); err == nil {
			fn.Splits, fn.Stored = nil, wire.Pack(storedList{path, config})
		}
	}
	in.listed = nil
	return err
}

type storedList struct {
	Path    storage.Path
	Storage storage.Config
}

func (s storedList) read(ctx context.Context) ([]byte, error) {
	files, err := s.Storage.FileSystem(s.Path)
	if err != nil {
		return nil, err
	}
	return storage.ReadFile(ctx, files, s.Path)
}

// splitsFn has either of its fields.
type splitsFn struct {
	Splits wire.Packed[[]Split]
	Stored wire.Packed[storedList]
}

func (fn *splitsFn) ProcessElement(ctx context.Context, _ []byte, emit func(Split)) error {
	packed := fn.Splits
	if len(fn.Stored) > 0 {
		stored, err := fn.Stored.Unpack()
		if err == nil {
			packed, err = stored.read(ctx)
		}
		if err != nil {
			return fault.Mark(err)
		}
	}
	splits, err := packed.Unpack()
	for _, split := range splits {
		emit(split)
	}
	return fault.Mark(err)
}

// place shares out the positions among the files. How much text a file unpacks to is not
// known, so each gets room in proportion to its size.
func (in *Input) place() {
	weight := func(file record.File) uint64 {
		const least, pipe = 1 << 16, 1 << 40
		if file.Kind == storage.Pipe {
			return pipe
		}
		return uint64(file.Size) + least
	}
	total := uint64(1)
	for _, file := range in.files {
		total += weight(file)
	}
	var position uint64
	for i, file := range in.files {
		room := uint64(float64(weight(file)) / float64(total) * (1<<placeBits - 1<<32))
		in.files[i].Position, in.files[i].Room = position, room
		position += room
	}
}

// Locate returns the file that holds one of the input's positions, and the offset there
// or [record.UnknownOffset].
func (in *Input) Locate(position uint64) (storage.Path, int64) {
	file, offset := record.Locate(in.files, position%(1<<placeBits))
	return file.Path, offset
}

// splits packs small files together and cuts large ones. There is always one.
func (in *Input) splits(number uint64) []Split {
	const minSize, maxSize, wantedSplits, maxSplits = 64 << 20, 4 << 30, 256, 20000
	size := cmp.Or(in.params.SplitSize, min(max(in.Size()/wantedSplits, minSize), maxSize))
	whole := Split{Ranges: make([]record.Range, len(in.files)), Formats: in.formats, Where: in.params.Where, Storage: in.params.Storage}
	for i, file := range in.files {
		file.Position += number << placeBits
		whole.Ranges[i] = record.Range{File: file, End: file.Size}
	}
	splits := whole.Cut(max(size, in.Size()/maxSplits, 1))
	for i := range splits {
		splits[i].Siblings = len(splits)
	}
	return splits
}
