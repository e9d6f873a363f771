package near

import (
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

// fetching is the job that sends the texts to their blocks. A key is the block as a column, the member,
// whether that has any candidates at all, the number of those in this block, their members, and the text.
type fetching struct{ Reading reading }

func (f fetching) Schema() tally.Schema { return f.Reading.schema() }

func (f fetching) NewMapper() (tally.Mapper, error) {
	return &fetcher{excepted: f.Reading.Excepted, texts: textReader{fields: len(f.Reading.Params.Fields)}}, nil
}

type fetcher struct {
	excepted bool
	texts    textReader
	key      []byte
}

func (f *fetcher) Map(batch *record.Batch, emit *tally.Emitter) error {
	for i := range batch.Records {
		r := batch.Record(i)
		text, ok := f.texts.textOf(batch, i)
		if !ok {
			emit.Note(WithoutText, r)
		}
		var hasCandidates byte
		for mark := range emit.Marks(r) {
			if mark[0] == withCandidates { // which sorts first
				hasCandidates = 1
			}
			m, block, candidates := memberOf(f.excepted, r, text), mark[1:][:len(blockName{})], mark[1+len(blockName{}):]
			f.key = append(append(tally.AppendColumn(f.key[:0], block), m[:]...), hasCandidates, byte(len(candidates)/len(m)))
			f.key = append(append(f.key, candidates...), text...)
			emit.Add(f.key, 1)
		}
	}
	return nil
}
