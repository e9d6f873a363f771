package words

import (
	"math/bits"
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
	values []byte
	masks  []scan.Masks
	// lines holds how many line ends come before each of the masks.
	lines []uint32

	text  []byte
	words []word
	found []scan.Span
	stops uint32
}

// A word starts somewhere in the text. Words with one number of a run stood in a row.
type word struct{ start, run uint32 }

var lineEnds = scan.NewClasses("\r\n")

// wide is how many bytes are copied at once, whatever the size of a word.
const wide = 16

func (p *phrases) Map(batch *record.Batch, emit *tally.Emitter) error {
	p.values, p.text, p.words = p.values[:0], p.text[:0], p.words[:0]
	for _, value := range batch.Records {
		p.values = append(append(p.values, value.In(batch.Text)...), '\n')
	}
	p.values = slices.Grow(p.values, wide)
	p.masks, p.lines = lineEnds.Classify(p.masks, p.values), append(p.lines[:0], 0)
	for i := range p.masks {
		p.lines = append(p.lines, p.lines[i]+uint32(bits.OnesCount64(p.masks[i][0])))
	}
	for tokens := range p.scanner.Words(p.values) {
		if p.refiner == nil {
			p.addTokens(tokens)
		} else {
			p.addRefined(tokens, emit)
		}
		p.flush(emit)
	}
	return nil
}

func (p *phrases) lineOf(at uint32) uint32 {
	return p.lines[at/scan.Stride] + uint32(bits.OnesCount64(p.masks[at/scan.Stride][0]&(1<<(at%scan.Stride)-1)))
}

func (p *phrases) addTokens(tokens []scan.Span) {
	size, known := uint32(len(p.text)), len(p.words)
	text := slices.Grow(p.text, int(tokens[len(tokens)-1].End-tokens[0].Start)+1+wide)
	p.words = slices.Grow(p.words, len(tokens))[:known+len(tokens)]
	values, words, text := p.values[:cap(p.values)], p.words[known:], text[:cap(text)]
	for i, token := range tokens {
		words[i] = word{size, p.lineOf(token.Start)}
		*(*[wide]byte)(text[size : size+wide]) = [wide]byte(values[token.Start : token.Start+wide])
		if token.End-token.Start > wide {
			copy(text[size:], token.In(values))
		}
		size += token.End - token.Start + 1
		text[size-1] = ' '
	}
	p.text = text[:size]
}

// addRefined ends the run at a stop word, so that no words are joined that did not stand together.
func (p *phrases) addRefined(tokens []scan.Span, emit *tally.Emitter) {
	var line uint32
	add := func(refined []byte) {
		if p.refiner.stopWords.has(refined) {
			p.stops++
			return
		}
		p.words = append(p.words, word{uint32(len(p.text)), line + p.stops})
		p.text = append(append(p.text, refined...), ' ')
	}
	p.refiner.emit, p.refiner.count = emit, 1
	for _, token := range tokens {
		line = p.lineOf(token.Start)
		p.refiner.eachOrStop(token.In(p.values), add)
	}
}

// flush counts the n-grams, and keeps only the words that the next ones need.
func (p *phrases) flush(emit *tally.Emitter) {
	const slack = 64 // lets the keys be read by whole vectors
	done := len(p.words) - (p.n - 1)
	if done <= 0 {
		return
	}
	words := append(p.words, word{start: uint32(len(p.text))}) //nolint:gocritic // the last stands for the end
	found, count := slices.Grow(p.found[:0], done)[:done], 0
	for i, first := range words[:done] {
		found[count] = scan.Span{Start: first.start, End: words[i+p.n].start - 1}
		if first.run == words[i+p.n-1].run {
			count++
		}
	}
	p.text, p.found = slices.Grow(p.text, slack), found
	emit.AddEach(p.text, found[:count])
	from := words[done].start
	p.text, p.words = append(p.text[:0], p.text[from:]...), words[:copy(words, words[done:len(words)-1])]
	for i := range p.words {
		p.words[i].start -= from
	}
}
