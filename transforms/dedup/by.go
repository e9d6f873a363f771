package dedup

import (
	"bytes"
	"encoding/base64"
	"reflect"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/reflectx"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	tally.Register(keyed{})
	wire.Register1x2((*encodeFn).ProcessElement)
	wire.Register1x2((*decodeFn).ProcessElement)
}

// DistinctBy keeps one element of a PCollection<T> for each key, and returns a
// PCollection<T>. Like any function that Beam runs, key must be registered. Which of the elements
// with one key is kept depends only on their content, so each run keeps the same. Elements pass
// through Beam's coder for T, which by default leaves out unexported fields.
func DistinctBy[T any](s beam.Scope, input beam.PCollection, key func(T) string, params tally.Params) beam.PCollection {
	s = s.Scope("dedup.DistinctBy")
	element := beam.EncodedType{T: reflect.TypeFor[T]()}
	var kept beam.PCollection
	if input.IsValid() && input.Type().Type() == element.T {
		encoded := beam.ParDo(s, &encodeFn{Element: element, Key: beam.EncodedFunc{Fn: reflectx.MakeFunc(key)}}, input)
		kept = tally.Distinct(s, encoded, keyed{}, params)
	} else {
		kept = tally.Keys(s, tally.Refuse(s, fault.Params("the key of dedup.DistinctBy is for %v, but its input is %v", element.T, input)))
	}
	return beam.ParDo(s, &decodeFn{Element: element}, kept, beam.TypeDefinition{Var: beam.TType, T: element.T})
}

// encodeFn turns an element into two columns: its key, and itself. Runners may rewrite a
// string that is not UTF-8, so the columns are in base64.
type encodeFn struct {
	Element beam.EncodedType
	Key     beam.EncodedFunc

	key     reflectx.Func1x1
	encoder beam.ElementEncoder
}

func (fn *encodeFn) Setup() {
	fn.key, fn.encoder = reflectx.ToFunc1x1(fn.Key.Fn), beam.NewElementEncoder(fn.Element.T)
}

func (fn *encodeFn) ProcessElement(element beam.T) (string, error) {
	var encoded bytes.Buffer
	err := fn.encoder.Encode(element, &encoded)
	key := base64.RawStdEncoding.EncodeToString([]byte(fn.key.Call1x1(element).(string)))
	return key + " " + base64.RawStdEncoding.EncodeToString(encoded.Bytes()), fault.Mark(err)
}

// keyed is the job that keeps the second column for each first one.
type keyed struct{}

func (keyed) Schema() tally.Schema { return tally.Schema{Name: "dedup", Keeps: tally.FirstValue} }

func (keyed) NewMapper() (tally.Mapper, error) {
	return tally.EachRecord(func(r record.Record, emit *tally.Emitter) error {
		key, element, _ := bytes.Cut(r.Text(), []byte{' '})
		emit.Keep(r, key, nil, element)
		return nil
	}), nil
}

type decodeFn struct {
	Element beam.EncodedType
	decoder beam.ElementDecoder
}

func (fn *decodeFn) Setup() { fn.decoder = beam.NewElementDecoder(fn.Element.T) }

func (fn *decodeFn) ProcessElement(encoded string) (beam.T, error) {
	element, err := fn.decoder.Decode(base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(encoded)))
	return element, fault.Mark(err)
}
