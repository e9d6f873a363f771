// Package wire carries values and errors between the launcher and Beam's workers
// without loss.
package wire

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// Packed is a T as the field of a DoFn. Beam sends such fields as JSON, which
// replaces invalid UTF-8 in paths and users' text, and cannot carry an interface.
type Packed[T any] []byte

// Pack encodes a value. It panics, as Beam does while a pipeline is built, if the
// type cannot be encoded.
func Pack[T any](value T) Packed[T] {
	packed, err := encode(value)
	if err != nil {
		panic(err)
	}
	return packed
}

// Unpack returns the value.
func (p Packed[T]) Unpack() (T, error) { return decode[T](p) }

func encode[T any](value T) ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(&value)
	return buffer.Bytes(), err
}

func decode[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}

// RegisterElement makes T an element type that runners pass on as opaque bytes.
// Its coder is the pair of functions given, which must not be generic: Beam finds
// functions by name.
func RegisterElement[T any](encode func(T) ([]byte, error), decode func([]byte) (T, error)) {
	beam.RegisterType(reflect.TypeFor[T]())
	beam.RegisterCoder(reflect.TypeFor[T](), encode, decode)
}

// Runners pass an error on as text, inside their own plans and stack traces.
const (
	markStart = "<<beamtally: "
	markEnd   = " :beamtally>>"
)

// Mark returns the error of a DoFn in a form that [Cause] can find again.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return marked{err}
}

type marked struct{ error }

func (m marked) Unwrap() error { return m.error }

// Error is valid UTF-8, or gRPC would refuse to carry it.
func (m marked) Error() string {
	return fmt.Sprint(markStart, strings.ToValidUTF8(m.error.Error(), "\ufffd"), markEnd)
}

// Cause returns the marked error within a runner's error, or nil.
func Cause(err error) error {
	if inner, ok := errors.AsType[marked](err); ok {
		return inner.error
	}
	_, rest, found := strings.Cut(err.Error(), markStart)
	if message, _, whole := strings.Cut(rest, markEnd); found && whole {
		return errors.New(message)
	}
	return nil
}
