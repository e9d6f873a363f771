package wire

import (
	"cmp"
	"encoding"
	"encoding/gob"
	"fmt"
	"reflect"
)

// PackWhole is [TryPack] for a value whose author may not know what gob leaves out. It refuses one that would lose a field.
func PackWhole[T any](value T) (Packed[T], error) {
	packed, err := TryPack(value)
	if err != nil {
		return nil, err
	}
	return packed, findLost(reflect.ValueOf(value))
}

func findLost(v reflect.Value) (err error) {
	if !v.IsValid() || encodesItself(v.Type()) {
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return findLost(v.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, element := range v.Seq2() {
			err = cmp.Or(err, findLost(element))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if why := whyLost(field, value); why != "" {
				return fmt.Errorf("the field %s of %s %s, so it would arrive unset", field.Name, v.Type(), why)
			}
			if field.IsExported() {
				err = cmp.Or(err, findLost(value))
			}
		}
	default:
	}
	return err
}

func encodesItself(t reflect.Type) bool {
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[gob.GobEncoder]()) || t.Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
}

func whyLost(field reflect.StructField, value reflect.Value) string {
	switch kind := value.Kind(); {
	case value.IsZero():
	case !field.IsExported():
		return "is not exported"
	case kind == reflect.Func || kind == reflect.Chan:
		return "is a " + kind.String()
	case kind == reflect.Pointer && value.Elem().Kind() != reflect.Struct && value.Elem().IsZero():
		return "points to a zero value"
	}
	return ""
}
