package wire

import (
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
)

func init() {
	RegisterFn[refuseFn]()
	register.Emitter1[[]byte]()
}

// Refuse makes the pipeline fail with err when it runs. A transform has no other way to
// report a mistake, short of a panic. It returns a PCollection<[]byte> that stays empty.
func Refuse(s beam.Scope, err error) beam.PCollection {
	return beam.ParDo(s, &refuseFn{Message: fault.Mark(err).Error()}, beam.Impulse(s))
}

type refuseFn struct{ Message string }

func (fn *refuseFn) ProcessElement(_ []byte, _ func([]byte)) error { return errors.New(fn.Message) }
