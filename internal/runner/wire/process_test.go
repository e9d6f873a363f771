package wire

import (
	"errors"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/reflectx"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

type prefixFn struct {
	Prefix string
	isUp   bool
}

var errNotUp = errors.New("not set up")

func (fn *prefixFn) Setup() { fn.isUp = true }

func (fn *prefixFn) ProcessElement(line string, emit func(string)) error {
	if !fn.isUp {
		return errNotUp
	}
	emit(fn.Prefix + line)
	return nil
}

func init() { Register2x1((*prefixFn).ProcessElement) }

func TestBeamCallsARegisteredFnDirectly(t *testing.T) {
	doFn, err := graph.NewDoFn(&prefixFn{Prefix: "a"})
	testenv.Must(t, err)
	process, isDirect := doFn.ProcessElementFn().Fn.(reflectx.Func2x1)
	if !isDirect {
		t.Fatalf("Beam has a %T", doFn.ProcessElementFn().Fn)
	}
	var got string
	emit := func(line string) { got = line }
	if err, _ := process.Call2x1("b", emit).(error); !errors.Is(err, errNotUp) {
		t.Errorf("before Setup: got %v", err)
	}
	doFn.SetupFn().Fn.Call(nil)
	if err := process.Call2x1("b", emit); err != nil || got != "ab" {
		t.Errorf("got %q, %v", got, err)
	}
}
