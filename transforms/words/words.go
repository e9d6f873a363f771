// Package words counts words.
//
//	lines := beam.Create(s, "Spark Hadoop", "Big Data")
//	counts := words.Count(s, lines, words.Params{}) // KV<string, int64>
//
// Each transform takes a PCollection<string>, in any windows, or the much faster
// PCollection<textfile.Split>. Invalid Params fail the pipeline when it runs.
package words

import (
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/internal/stage"
	"github.com/beamtally/beamtally/internal/text/lines"
	"github.com/beamtally/beamtally/internal/text/scan"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	gob.Register(job{})
	register.DoFn2x0[string, func(string)](&tokenizeFn{})
}

// A Tokenizer is a rule for what a word is.
type Tokenizer string

// The tokenizers.
const (
	// Hadoop ends a word at a space, TAB, LF, CR or form feed, and nowhere else.
	Hadoop Tokenizer = "hadoop"
	// Unicode finds words by UAX 29, in NFC, and leaves out punctuation.
	Unicode Tokenizer = "unicode"
)

// Params says what counts as a word, and which words are kept.
type Params struct {
	// Tokenizer is [Hadoop] by default.
	Tokenizer Tokenizer
	// IgnoreCase counts words in Unicode's folded case, which is mostly lower case.
	IgnoreCase bool
	// ReplaceInvalid turns invalid UTF-8 into U+FFFD exactly as Hadoop does, which
	// can make different words equal. By default the bytes are kept.
	ReplaceInvalid bool
	// StopWords holds words to leave out. They are tokenized as the text is.
	StopWords []string
	// MinCount, if set, leaves out the words that occur less often.
	MinCount int64
	// Top, if set, keeps only so many of the most frequent words.
	Top int
	// Tally sets the parts, the memory and the scratch folder. Its zero value will do.
	Tally tally.Params
}

// Validate reports what is wrong with p.
func (p Params) Validate() error {
	switch {
	case p.Tokenizer != "" && p.Tokenizer != Hadoop && p.Tokenizer != Unicode:
		return fmt.Errorf("unknown tokenizer %q: use hadoop or unicode", p.Tokenizer)
	case p.MinCount < 0 || p.Top < 0:
		return errors.New("--min-count and --top cannot be negative")
	}
	return p.Tally.Validate()
}

// Count counts the words in input and returns a PCollection<KV<string, int64>>.
func Count(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	s = s.Scope("words.Count")
	return tally.Counts(s, CountRuns(s, input, params))
}

// CountRuns is [Count] with its result left as summed runs, for partfile.Write.
func CountRuns(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	return tally.Top(s, tally.Sum(s, Tally(s, input, params)), params.Top)
}

// Tally is the ParDo that tokenizes. It returns a PCollection<KV<int, tally.Runs>>
// for [tally.Sum], and leaves Top to [tally.Top].
func Tally(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	return stage.Tally(s.Scope("words.Tally"), input, job{params}, params.Tally)
}

type job struct{ Params }

func (job) Unit() lines.Unit { return lines.Word }

func (j job) View() engine.View { return engine.View{MinCount: j.MinCount} }

func (j job) NewTokenizer(collector *engine.Collector) (stage.Tokenizer, error) {
	c := &counter{}
	if c.refined = j.refines(); !c.refined {
		c.table = collector.NewTable()
		return c, nil
	}
	refiner := newRefiner(j.Params)
	c.table = collector.NewRewritingTable(func(token []byte, count int64, into *engine.Table) {
		refiner.each(token, func(word []byte) {
			into.Put(word, count)
			c.words += count
		})
	})
	return c, nil
}

// counter always counts what lies between Hadoop's delimiters. Every other rule
// makes words out of one such token, so it is applied to the distinct ones only.
type counter struct {
	table   *engine.Table
	refined bool
	words   int64
}

func (c *counter) Tokenize(block *lines.Block) error {
	for tokens := range block.Words() {
		c.table.Add(block.Text, tokens)
		if !c.refined {
			c.words += int64(len(tokens))
		}
	}
	return c.table.Err()
}

func (c *counter) Flush() (engine.Totals, error) {
	err := c.table.Flush()
	totals := engine.Totals{Records: c.words}
	c.words = 0
	return totals, err
}

// Tokenize returns a PCollection<string> with an element for each word in input.
// It is for transforms that need the words themselves; [Count] is far faster.
func Tokenize(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	s = s.Scope("words.Tokenize")
	if stage.IsSplits(input) {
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
	fn.refiner, fn.scanner = newRefiner(params), &scan.Scanner{}
	return wire.Mark(errors.Join(err, params.Validate()))
}

func (fn *tokenizeFn) ProcessElement(line string, emit func(string)) {
	fn.refiner.eachIn([]byte(line), fn.scanner, func(word []byte) { emit(string(word)) })
}
