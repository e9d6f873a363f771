package wire

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/reflectx"
)

// RegisterFn is for a DoFn or a CombineFn whose elements are whole splits or parts, so that Beam may call it
// by reflection.
func RegisterFn[T any]() { beam.RegisterType(reflect.TypeFor[T]()) }

// The other functions here are for a DoFn of small elements. They take its ProcessElement, which Beam then calls
// without reflection, and are named by the numbers of its arguments and results. Beam's package register does
// that too, but adds megabytes of code for each signature, which slows every build and every start.

func registerProcess[Fn any](direct func(fn *Fn, reflected reflectx.Func) reflectx.Func) {
	RegisterFn[Fn]()
	reflectx.RegisterStructWrapper(reflect.TypeFor[Fn](), func(fn any) map[string]reflectx.Func {
		const name = "ProcessElement"
		return map[string]reflectx.Func{name: direct(fn.(*Fn), reflectx.MakeFunc(reflect.ValueOf(fn).MethodByName(name).Interface()))}
	})
}

// A method has its name and type from reflection.
type method[Call any] struct {
	reflectx.Func
	call Call
}

type (
	method1x2 method[func(a any) (any, any)]
	method2x0 method[func(a, b any)]
	method2x1 method[func(a, b any) any]
	method3x0 method[func(a, b, c any)]
	method3x1 method[func(a, b, c any) any]
)

func (m *method1x2) Call1x2(a any) (any, any) { return m.call(a) }
func (m *method2x0) Call2x0(a, b any)         { m.call(a, b) }
func (m *method2x1) Call2x1(a, b any) any     { return m.call(a, b) }
func (m *method3x0) Call3x0(a, b, c any)      { m.call(a, b, c) }
func (m *method3x1) Call3x1(a, b, c any) any  { return m.call(a, b, c) }

// Register1x2 is for one argument and two results.
func Register1x2[Fn, A, R any](process func(*Fn, A) (R, error)) {
	registerProcess(func(fn *Fn, reflected reflectx.Func) reflectx.Func {
		return &method1x2{reflected, func(a any) (any, any) { return process(fn, a.(A)) }}
	})
}

// Register2x0 is for two arguments.
func Register2x0[Fn, A, B any](process func(*Fn, A, B)) {
	registerProcess(func(fn *Fn, reflected reflectx.Func) reflectx.Func {
		return &method2x0{reflected, func(a, b any) { process(fn, a.(A), b.(B)) }}
	})
}

// Register2x1 is for two arguments and an error.
func Register2x1[Fn, A, B any](process func(*Fn, A, B) error) {
	registerProcess(func(fn *Fn, reflected reflectx.Func) reflectx.Func {
		return &method2x1{reflected, func(a, b any) any { return process(fn, a.(A), b.(B)) }}
	})
}

// Register3x0 is for three arguments.
func Register3x0[Fn, A, B, C any](process func(*Fn, A, B, C)) {
	registerProcess(func(fn *Fn, reflected reflectx.Func) reflectx.Func {
		return &method3x0{reflected, func(a, b, c any) { process(fn, a.(A), b.(B), c.(C)) }}
	})
}

// Register3x1 is for three arguments and an error.
func Register3x1[Fn, A, B, C any](process func(*Fn, A, B, C) error) {
	registerProcess(func(fn *Fn, reflected reflectx.Func) reflectx.Func {
		return &method3x1{reflected, func(a, b, c any) any { return process(fn, a.(A), b.(B), c.(C)) }}
	})
}
