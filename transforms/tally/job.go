package tally

import (
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/text/columns"
	"github.com/beamtally/beamtally/io/record"
)

// A Job turns records into keys. Its fields travel to the workers as gob, so its type must have been
// given to [Register]. A job is refused if a field that is set would be lost, as an unexported one is.
type Job interface {
	// Schema says what the job reads, and what its keys mean.
	Schema() Schema
	// NewMapper is called once for each goroutine. It is also called while the pipeline is
	// built, so its error is the way to refuse invalid fields.
	NewMapper() (Mapper, error)
}

// Register makes the type of a [Job] or a [Pass] known. Call it from an init function.
func Register[T any](value T) { gob.Register(value) }

// A Mapper does a job's work for one goroutine. It may also be a [Flusher] or a [Rewriter].
type Mapper interface {
	Map(*record.Batch, *Emitter) error
}

// EachRecord is a [Mapper] that takes one record at a time.
type EachRecord func(record.Record, *Emitter) error

// Map calls f with each record.
func (f EachRecord) Map(batch *record.Batch, emit *Emitter) error {
	for i := range batch.Records {
		if err := f(batch.Record(i), emit); err != nil {
			return err
		}
	}
	return nil
}

// A Flusher holds some keys back. After Flush, it may be given more work.
type Flusher interface {
	Flush(*Emitter) error
}

// A Rewriter has work to do that depends on a key alone, such as folding its case. The
// keys that it adds are first counted as they are. Rewrite then gets each distinct one,
// though perhaps more than once, and adds what it stands for.
type Rewriter interface {
	Rewrite(key []byte, count int64, emit *Emitter)
}

// A Schema says what a job reads, and what its keys mean.
type Schema struct {
	// Name and Options go into the description of a result. Options holds those that
	// shape it.
	Name    string
	Options map[string]string
	// Reads is what the job needs of its input. The default is whole records.
	Reads record.Query

	// Columns names the columns of a key, which [AppendColumn] joins. The default is one,
	// which the output names.
	Columns []string
	// Group, if set, is how many leading columns pick the part, so that keys which share
	// those stay together. The default is the whole key.
	Group int
	// Keeps is set by a job that calls [Emitter.Keep] and not [Emitter.Add].
	Keeps Keeping
	// Records says that the texts of the result are the input's records. They are then written in
	// the input's own format, so all files must have the same.
	Records bool
	// AnyText says that a key may hold a TAB or a line end, which TSV must then escape. Without it,
	// counts whose key has a line end are not written as TSV.
	AnyText bool
	// NewKeys says that a key is seldom added twice, so that looking for it first would not pay.
	NewKeys bool
	// Unordered says that the keys will only go to a pass with [Plan.AnyOrder], so that sorting them would not pay.
	Unordered bool
	// MinCount, if set, leaves out the keys whose sum is lower.
	MinCount int64
	// Ranked is set by a [Pass] that calls [Emitter.Rank] and not [Emitter.Add].
	Ranked bool
}

// Keeping is what a job keeps of one record for each key. Where it keeps a value, that
// stands in the result in place of the key.
type Keeping uint8

// What can be kept. Of strings, which have no order, the first is that with the least value.
const (
	// Nothing is for a job that only counts.
	Nothing Keeping = iota
	// FirstPosition is where the key was first seen.
	FirstPosition
	// FirstValue is the position and value of the first record.
	FirstValue
	// BestValue is those of the record with the least rank, and of such the first.
	BestValue
)

// AppendColumn appends a column other than the last to a key. The last is appended as it
// is. Keys then sort column by column, and a column may hold any byte.
func AppendColumn(key, value []byte) []byte { return columns.Append(key, value) }

// CutColumn returns the first of a key's several columns, and the key of the others.
func CutColumn(key []byte) (value, rest []byte) { return columns.Cut(key) }

func (s Schema) width() int { return max(len(s.Columns), 1) }

func (s Schema) validate() error {
	switch {
	case s.Group < 0:
		return fault.Params("tally.Schema.Group cannot be negative")
	case s.Keeps > BestValue:
		return fault.Params("tally.Schema.Keeps cannot be %d", s.Keeps)
	case slices.Contains(s.Columns, "count"):
		return fault.Params("tally.Schema.Columns cannot have the name count, which is that of the counts")
	case s.Ranked && s.Keeps != Nothing:
		return fault.Params("tally.Schema.Ranked and tally.Schema.Keeps exclude each other")
	}
	return nil
}

// query returns what to ask of files.
func (s Schema) query() record.Query {
	query := s.Reads
	query.Verbatim = query.Verbatim || s.Records
	return query
}

// plan is a job on its way to the workers.
type plan struct {
	Job    Job
	Params Params
}

// pack checks a job, and its means, as far as can be done before it runs.
func pack(job Job, params Params) (wire.Packed[plan], error) {
	packed, err := wire.PackWhole(plan{job, params})
	if _, err := job.NewMapper(); err != nil {
		return nil, err
	}
	if job.Schema().Ranked {
		return nil, fault.Params("tally.Schema.Ranked is for a second pass")
	}
	return packed, errors.Join(job.Schema().validate(), params.Validate(), explainPacking(err))
}

func explainPacking(err error) error {
	if err != nil {
		return fault.Params("it cannot be sent to workers: %w\nGive its type to tally.Register in an init function, and export its fields", err)
	}
	return nil
}

// protect turns a panic in a job's own code into an error. On one of our goroutines it
// would otherwise end the process, and leave the output claimed.
func protect(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the job panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// Option returns a value for [Schema.Options]. It is empty for a zero value, and a
// description leaves such options out.
func Option[T comparable](value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprint(value)
}

// With returns s with one more option.
func (s Schema) With(option, value string) Schema {
	options := map[string]string{}
	maps.Copy(options, s.Options)
	options[option] = value
	s.Options = options
	return s
}

// WithWhere returns s with the conditions that its input had to meet as an option.
func (s Schema) WithWhere(conditions []string) Schema {
	if len(conditions) == 0 {
		return s
	}
	return s.With("where", strings.Join(slices.Sorted(slices.Values(conditions)), " and "))
}
