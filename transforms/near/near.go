// Package near removes near-duplicates: records whose text is nearly that of an earlier one.
//
//	kept := near.Distinct(s, splits, near.Params{Fields: []string{"text"}})
//
// A text's shingles are its runs of five words, without regard to case and punctuation. A record is
// removed only if an earlier record that is kept has at least the threshold of Jaccard similarity to it.
// That is computed on the shingles themselves. Sketches only choose the pairs to compare, so a few
// near-duplicates may stay. The result is the same on every run and runner.
//
// Each transform takes a PCollection<textfile.Split>, and reads it three times: to sketch the texts, to
// fetch those that may be alike, and to copy what stays.
package near

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/internal/removal"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() {
	tally.Register(banding{})
	tally.Register(bucketing{})
	tally.Register(pairing{})
	tally.Register(fetching{})
	tally.Register(checking{})
	tally.Register(deciding{})
}

// The defaults and limits of Params.
const (
	DefaultThreshold = 0.8
	MinThreshold     = 0.5
	DefaultShingle   = 5
	MaxShingle       = 32
)

// Params says what is compared, and how alike it must be.
type Params struct {
	// Fields, as for [record.Query], hold the text. The default is all of a record's values. A record
	// in which they are all empty or missing is like no other.
	Fields []string
	// Threshold is the least similarity, from [MinThreshold] to 1. The default is [DefaultThreshold].
	Threshold float64
	// Shingle is the number of words in one, up to [MaxShingle]. The default is [DefaultShingle].
	Shingle int
	// Tally sets the parts, the memory and the scratch folder. Its zero value will do, but for a pipe.
	Tally tally.Params
}

// Validate reports what is wrong with p.
func (p Params) Validate() error {
	switch {
	case p.Threshold != 0 && !(MinThreshold <= p.Threshold && p.Threshold <= 1):
		return fault.Params("near.Params.Threshold must be from %v to 1, not %v", MinThreshold, p.Threshold)
	case p.Shingle < 0 || p.Shingle > MaxShingle:
		return fault.Params("near.Params.Shingle must be from 1 to %d, not %d", MaxShingle, p.Shingle)
	case slices.Contains(p.Fields, "") || slices.Contains(p.Fields, "0"):
		return fault.Params("near.Params.Fields are names, or numbers from 1")
	}
	return p.Tally.Validate()
}

// Distinct returns a PCollection<string> of the records that stay. It also removes those that resemble
// any record of except.
func Distinct(s beam.Scope, input beam.PCollection, params Params, except ...beam.PCollection) beam.PCollection {
	kept, _ := DistinctRuns(s, input, params, except...)
	return tally.Keys(s, kept)
}

// DistinctRuns is [Distinct] with its result left as summed runs in the input's order, for partfile.Write.
// So is what removed returns, if it is called: one JSON line for each record that is removed.
func DistinctRuns(s beam.Scope, input beam.PCollection, params Params, except ...beam.PCollection) (kept beam.PCollection, removed func() beam.PCollection) {
	s = s.Scope("near.DistinctRuns")
	params.Threshold, params.Shingle = cmp.Or(params.Threshold, DefaultThreshold), cmp.Or(params.Shingle, DefaultShingle)
	inputs := append([]beam.PCollection{input}, except...)
	for i := range inputs {
		inputs[i] = tally.Rereadable(s, inputs[i], params.Tally)
	}
	readAll := func(run func(beam.PCollection, reading) beam.PCollection) beam.PCollection {
		runs := []beam.PCollection{run(inputs[0], reading{params, false})}
		for _, other := range inputs[1:] {
			runs = append(runs, tally.Aside(s, run(other, reading{params, true})))
		}
		return tally.Sum(s, beam.Flatten(s, runs...))
	}

	bands := readAll(func(splits beam.PCollection, r reading) beam.PCollection {
		return tally.Run(s, splits, banding{r}, params.Tally)
	})
	neighbours := tally.Sum(s, tally.Rekey(s, bands, bucketing{params}))
	wanted := tally.Marks(s, tally.Rekey(s, neighbours, pairing{params}))
	texts := readAll(func(splits beam.PCollection, r reading) beam.PCollection {
		return tally.Revisit(s, splits, wanted, fetching{r}, params.Tally)
	})
	similar := tally.Sum(s, tally.Rekey(s, texts, checking{params}))
	matches := tally.Sum(s, tally.Rekey(s, similar, deciding{}))
	kept = tally.Select(s, inputs[0], matches, tally.Unlisted)
	return kept, func() beam.PCollection { return removal.Describe(s, matches, inputs) }
}

// reading is what both jobs know of the input that they read.
type reading struct {
	Params   Params
	Excepted bool
}

func (r reading) schema() tally.Schema {
	p := r.Params
	return tally.Schema{
		Name: "dedup", Records: !r.Excepted, NewKeys: true, Group: 1,
		Reads: record.Query{Fields: p.Fields, AllValues: len(p.Fields) == 0, Unpacks: true, FieldsOnly: true},
		Options: map[string]string{
			"near": tally.Option(p.Threshold), "shingle": tally.Option(p.Shingle), "field": strings.Join(p.Fields, ","), "order": "first-seen",
		},
	}
}

// WithoutText is the note of the records whose fields are all empty or missing.
const WithoutText = "without a text"

// A textReader finds what is compared of records.
type textReader struct {
	fields int
	joined []byte
}

// textOf returns what is valid until the next call, and whether the record is to be compared at all.
func (t *textReader) textOf(batch *record.Batch, index int) ([]byte, bool) {
	r := batch.Record(index)
	if t.fields == 1 && len(r.Values()) == 0 {
		value, _ := r.Field(0)
		return value, len(value) > 0
	}
	t.joined = t.joined[:0]
	for field := range t.fields {
		value, _ := r.Field(field)
		t.joined = append(append(t.joined, value...), '\n')
	}
	for _, value := range r.Values() {
		t.joined = append(append(t.joined, value.In(batch.Text)...), '\n')
	}
	return t.joined, t.fields == 0 || len(t.joined) > t.fields+len(r.Values())
}
