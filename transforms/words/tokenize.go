package words

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() { wire.Register2x0((*tokenizeFn).ProcessElement) }

// Tokenize returns a PCollection<string> with an element for each word in input.
// A record of CSV or JSON is taken as it is written, with its keys and quotes.
// It is for transforms that need the words themselves; [Count] is far faster.
func Tokenize(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	s = s.Scope("words.Tokenize")
	err := params.Validate()
	if err == nil && (params.Top != 0 || params.MinCount != 0) {
		err = fault.Params("words.Tokenize counts nothing, so words.Params.Top and words.Params.MinCount cannot apply; use words.Count")
	}
	if len(params.Fields) > 0 || params.NGrams > 1 {
		err = fault.Params("words.Tokenize gives the single words of whole lines, so words.Params.Fields and words.Params.NGrams cannot apply; use words.Count")
	}
	if err != nil {
		return tally.Keys(s, tally.Refuse(s, err))
	}
	if textfile.IsSplits(input) {
		input = textfile.Lines(s, input)
	}
	return beam.ParDo(s, &tokenizeFn{Params: wire.Pack(params)}, input)
}

type tokenizeFn struct {
	Params wire.Packed[Params]

	refiner *refiner
	scanner *scan.Scanner
}

func (fn *tokenizeFn) Setup() error {
	params, err := fn.Params.Unpack()
	if err == nil {
		fn.refiner, err = newRefiner(params)
	}
	fn.scanner = &scan.Scanner{}
	return fault.Mark(err)
}

func (fn *tokenizeFn) ProcessElement(line string, emit func(string)) {
	fn.refiner.eachIn([]byte(line), fn.scanner, func(word []byte) { emit(string(word)) })
}
