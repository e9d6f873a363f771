package words

import (
	"slices"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/transforms/tally"
)

// MaxNGrams is the most words that a key can have.
const MaxNGrams = 8

// phrases counts the n-grams in values. It writes their words down with one space between them, so
// that each n-gram is a span of that text.
type phrases struct {
	n int
	// refiner is nil if the words are the tokens themselves.
	refiner *refiner
	scanner scan.Scanner

	// values has those of a batch, a line for each.
	values, text []byte
	found        []scan.Span
	// starts has those of the latest words, and run is how many stand in a row.
	starts [MaxNGrams]uint32
	run    int
}

func (p *phrases) Map(batch *record.Batch, emit *tally.Emitter) error {
	p.values, p.run = p.values[:0], 0
	for _, value := range batch.Records {
		p.values = append(append(p.values, value.In(batch.Text)...), '\n')
	}
	values, add, end := p.values, p.addRefined, uint32(0)
	if p.refiner != nil {
		p.refiner.emit, p.refiner.count = emit, 1
	}
	for tokens := range p.scanner.Words(values) {
		for _, token := range tokens {
			for _, blank := range values[end:token.Start] {
				if blank == '\n' || blank == '\r' {
					p.run = 0
				}
			}
			end = token.End
			if p.refiner == nil {
				p.add(token.In(values))
			} else {
				p.refiner.eachOrStop(token.In(values), add)
			}
		}
		p.flush(emit)
	}
	return nil
}

// addRefined ends the run at a stop word, so that no words are joined that did not stand together.
func (p *phrases) addRefined(word []byte) {
	if p.refiner.stopWords[string(word)] {
		p.run = 0
	} else {
		p.add(word)
	}
}

func (p *phrases) add(word []byte) {
	p.starts[uint(p.run)%MaxNGrams] = uint32(len(p.text))
	p.text = append(append(p.text, word...), ' ')
	p.run++
	if p.run >= p.n {
		p.found = append(p.found, scan.Span{Start: p.starts[uint(p.run-p.n)%MaxNGrams], End: uint32(len(p.text) - 1)})
	}
}

// flush counts what has been found, and keeps only the words that the next n-gram needs.
func (p *phrases) flush(emit *tally.Emitter) {
	const slack = 64 // lets the keys be read by whole vectors
	p.text = slices.Grow(p.text, slack)
	emit.AddEach(p.text, p.found)
	from := uint32(len(p.text))
	if kept := min(p.run, p.n-1); kept > 0 {
		from = p.starts[(p.run-kept)%MaxNGrams]
	}
	for i := range p.starts {
		p.starts[i] -= from
	}
	p.text, p.found = append(p.text[:0], p.text[from:]...), p.found[:0]
}
