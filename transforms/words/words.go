// Package words counts words.
//
//	lines := beam.Create(s, "Spark Hadoop", "Big Data")
//	counts := words.Count(s, lines, words.Params{}) // KV<string, int64>
//
// Each transform takes a PCollection<string>, in any windows, or the much faster
// PCollection<textfile.Split>. Invalid Params fail the pipeline when it runs.
package words

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	tally.Register(job{})
}

// A Tokenizer is a rule for what a word is.
type Tokenizer string

// The tokenizers.
const (
	// Hadoop ends a word at a space, TAB, LF, CR or form feed, and nowhere else.
	Hadoop Tokenizer = "hadoop"
	// Unicode finds words by UAX 29, in NFC, and leaves out punctuation.
	Unicode Tokenizer = "unicode"
	// Chinese and Japanese are Unicode with a dictionary. Each needs an import of the package of its name.
	Chinese  Tokenizer = "chinese"
	Japanese Tokenizer = "japanese"
	// None takes each value, or each line, as one word.
	None Tokenizer = "none"
)

// Params says what counts as a word, and which words are kept.
type Params struct {
	// Fields, as for [record.Query], are where the words are. The default is all values of a record.
	Fields []string
	// Tokenizer is [Hadoop] by default.
	Tokenizer Tokenizer
	// NGrams, up to [MaxNGrams], counts so many words in a row within a line, joined by a space. Those
	// with a stop word among them are left out.
	NGrams int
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
	case (p.Tokenizer == Chinese || p.Tokenizer == Japanese) && !p.segments():
		return fault.Params("the tokenizer %s needs an import of the package words/%[1]s", p.Tokenizer)
	case !slices.Contains([]Tokenizer{"", Hadoop, None}, p.Tokenizer) && !p.segments():
		return fault.Params("unknown tokenizer %q: use hadoop, unicode, chinese, japanese or none", p.Tokenizer)
	case p.NGrams < 0 || p.NGrams > MaxNGrams:
		return fault.Params("words.Params.NGrams can be at most %d", MaxNGrams)
	case p.NGrams > 1 && p.Tokenizer == None:
		return fault.Params("the tokenizer none finds one word in each value, so words.Params.NGrams would count nothing")
	case p.MinCount < 0 || p.Top < 0:
		return fault.Params("words.Params.MinCount and words.Params.Top cannot be negative")
	}
	return p.Tally.Validate()
}

// Count counts the words in input and returns a PCollection<KV<string, int64>>.
func Count(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	s = s.Scope("words.Count")
	if params.Top == 0 {
		return tally.Count(s, input, job{params}, params.Tally)
	}
	return tally.Counts(s, CountRuns(s, input, params))
}

// CountRuns is [Count] with its result left as summed runs, for partfile.Write. It adds any
// earlier counts, each a PCollection<KV<string, int64>>.
func CountRuns(s beam.Scope, input beam.PCollection, params Params, earlier ...beam.PCollection) beam.PCollection {
	runs := []beam.PCollection{Tally(s, input, params)}
	for _, counts := range earlier {
		runs = append(runs, tally.FromCounts(s, counts, tally.Schema{MinCount: params.MinCount}, params.Tally))
	}
	return tally.Top(s, tally.Flatten(s, runs...), params.Top)
}

// Tally is the ParDo that tokenizes. It returns a PCollection<KV<int, tally.Runs>>
// for [tally.Sum], and leaves Top to [tally.Top].
func Tally(s beam.Scope, input beam.PCollection, params Params) beam.PCollection {
	return tally.Run(s.Scope("words.Tally"), input, job{params}, params.Tally)
}

type job struct{ Params }

// Schema returns what the counts of p mean.
func (p Params) Schema() tally.Schema {
	schema := tally.Schema{Name: "wordcount", Reads: record.Query{Unit: record.Words, Fields: p.Fields}, MinCount: p.MinCount, Options: map[string]string{
		"tokenizer": string(cmp.Or(p.Tokenizer, Hadoop)), "ignore-case": tally.Option(p.IgnoreCase), "min-count": tally.Option(p.MinCount),
		"hadoop-compat": tally.Option(p.ReplaceInvalid), "stop-words": digestOf(p.StopWords), "field": strings.Join(p.Fields, ","),
	}}
	if p.Tokenizer == None {
		schema.Reads.Unit, schema.AnyText = record.Values, true
	}
	if p.NGrams > 1 {
		schema.Reads.Unit, schema.Options["ngrams"] = record.Values, tally.Option(p.NGrams)
	}
	return schema
}

func (j job) NewMapper() (_ tally.Mapper, err error) {
	var r *refiner
	if err = j.Validate(); err == nil && j.refines() {
		r, err = newRefiner(j.Params)
	}
	switch {
	case j.NGrams > 1:
		return &phrases{n: j.NGrams, refiner: r}, err
	case r != nil:
		return r, err
	}
	return tokens{}, err
}

// tokens counts what lies between Hadoop's delimiters.
type tokens struct{}

func (tokens) Map(batch *record.Batch, emit *tally.Emitter) error {
	emit.AddEach(batch.Text, batch.Records)
	return nil
}
