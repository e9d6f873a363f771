// Package wire carries values between the launcher and Beam's workers
// without loss.
package wire

import (
	"bytes"
	"encoding/gob"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// Packed is a T as the field of a DoFn. Beam sends such fields as JSON, which
// replaces invalid UTF-8 in paths and users' text, and cannot carry an interface.
type Packed[T any] []byte

// Pack encodes a value. It panics, as Beam does while a pipeline is built, if the
// type cannot be encoded.
func Pack[T any](value T) Packed[T] {
	packed, err := TryPack(value)
	if err != nil {
		panic(err)
	}
	return packed
}

// Unpack returns the value.
func (p Packed[T]) Unpack() (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(p)).Decode(&value)
	return value, err
}

// TryPack is [Pack] for a value that holds a type of the user's.
func TryPack[T any](value T) (Packed[T], error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(&value)
	return buffer.Bytes(), err
}

// RegisterElement makes T an element type that runners pass on as opaque bytes.
// Its coder is the pair of functions given, which must not be generic: Beam finds
// functions by name.
func RegisterElement[T any](encode func(T) ([]byte, error), decode func([]byte) (T, error)) {
	beam.RegisterType(reflect.TypeFor[T]())
	beam.RegisterCoder(reflect.TypeFor[T](), encode, decode)
}
