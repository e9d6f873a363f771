package record

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/io/storage"
)

// An Answerer makes the batches of a format into those that a query asks for, for one goroutine.
// It adds the fields that folders give, applies conditions, and cuts out values and words.
type Answerer struct {
	query      Query
	conditions []Condition
	// These say where the fields of the query and of the conditions come from.
	asked, tested []origin
	request       Request
	direct        bool

	out      Batch
	kept     []int
	joined   []byte
	values   []scan.Span
	scanner  *scan.Scanner
	filtered int64
}

// An origin is the index of a field among those of the request, or else its fixed value.
type origin struct {
	index int
	fixed []byte
}

const (
	isFixed  = -1
	isRecord = -2
)

// NewAnswerer returns the answerer for the records of a file, which may have no path.
func NewAnswerer(query Query, conditions []Condition, file storage.Path) *Answerer {
	a := &Answerer{query: query, conditions: conditions}
	a.request = Request{
		FieldsOnly: query.FieldsOnly || query.Unit != Whole, WantsHead: query.WantsHead, Pick: query.Pick, Delimiter: query.Delimiter,
		Values: query.Unit != Whole && len(query.Fields) == 0 || query.AllValues, Verbatim: query.Verbatim,
	}
	for _, name := range query.Names {
		if _, isPartition := partitionOf(file, name); !isPartition {
			a.request.Names = append(a.request.Names, name)
		}
	}
	// The conditions come first, so that the query's last field is the request's, as a Resolution needs.
	for _, condition := range conditions {
		a.tested = append(a.tested, a.addField(condition.Field, file))
	}
	tested := len(a.request.Fields)
	for _, field := range query.Fields {
		a.asked = append(a.asked, a.addField(field, file))
	}
	if (query.Unit != Whole || query.Unpacks) && !query.AllValues {
		a.request.Unpacked = len(a.request.Fields) - tested
	}
	a.request.Names = append(a.request.Names, a.request.Fields...)
	a.direct = len(conditions) == 0 && len(a.request.Fields) == len(query.Fields)
	if a.direct {
		a.request.Resolution, a.request.Wanted, a.request.Unchanged = query.Resolution, query.Wanted, query.Unchanged
	}
	// Beside a tested field, no format takes records together. A field from a folder is not in the request.
	if tested > 0 && (query.Pick != nil || len(a.asked) > 0 && a.asked[len(a.asked)-1].index >= 0) {
		a.request.Resolution = query.Resolution
	}
	a.request.WordsWillDo = a.direct && a.request.Values && query.Unit == Words
	return a
}

func (a *Answerer) addField(field string, file storage.Path) origin {
	from := origin{index: isRecord}
	if value, ok := partitionOf(file, field); ok {
		from = origin{isFixed, value}
	} else if field != "" {
		from.index, a.request.Fields = len(a.request.Fields), append(a.request.Fields, field)
	} else {
		a.request.FieldsOnly, a.request.Readable = false, true
	}
	return from
}

// partitionOf returns the value in a folder of file that is called field=value, as Hive writes
// them. It is nil for a null.
func partitionOf(file storage.Path, field string) (value []byte, ok bool) {
	if field == "" || !strings.Contains(string(file), "=") {
		return nil, false
	}
	for _, folder := range slices.Backward(strings.Split(string(file.Dir()), "/")) {
		name, escaped, isPartition := strings.Cut(folder, "=")
		if !isPartition || !strings.EqualFold(name, field) {
			continue
		}
		if escaped == "__HIVE_DEFAULT_PARTITION__" {
			return nil, true
		}
		text, _ := url.PathUnescape(escaped)
		return []byte(cmp.Or(text, escaped)), true
	}
	return nil, false
}

// Request returns what to ask the format for.
func (a *Answerer) Request() Request { return a.request }

// Answer gives use what the query asks for of a format's batch.
func (a *Answerer) Answer(batch *Batch, use func(*Batch) error) error {
	if a.request.WordsWillDo && len(batch.ValueEnds) == 0 || batch.Packed != nil {
		return use(batch)
	}
	if !a.direct {
		batch = a.filter(batch)
	}
	switch {
	case len(batch.Records) == 0:
		return nil
	case a.query.Unit == Whole:
		return use(batch)
	}
	values := batch.Values
	if !a.request.Values {
		a.values = append(a.values[:0], batch.Values...)
		for _, field := range batch.Fields[:len(a.query.Fields)] {
			a.values = append(a.values, field...)
		}
		values = a.values
	}
	values = withoutEmpty(values)
	if a.query.Unit == Values {
		return use(&Batch{Text: batch.Text, Records: values, Position: batch.Position})
	}
	return a.cutWords(batch, values, use)
}

// withoutEmpty has no branch on a value, since empty lines cannot be predicted.
func withoutEmpty(values []scan.Span) []scan.Span {
	kept := uint32(0)
	for _, value := range values {
		values[kept] = value
		kept += min(value.End-value.Start, 1)
	}
	return values[:kept]
}

// cutWords joins short values first, because the scanner is slow to start and fast to go on.
func (a *Answerer) cutWords(batch *Batch, values []scan.Span, use func(*Batch) error) error {
	const long = 1024
	if a.scanner == nil {
		a.scanner = &scan.Scanner{}
	}
	words := &Batch{Position: batch.Position}
	cut := func(text []byte) error {
		words.Text = text
		for words.Records = range a.scanner.Words(text) {
			if err := use(words); err != nil {
				return err
			}
		}
		return nil
	}
	a.joined = a.joined[:0]
	for _, value := range values {
		if value.End-value.Start < long {
			a.joined = append(append(a.joined, value.In(batch.Text)...), ' ')
		} else if err := cut(value.In(batch.Text)); err != nil {
			return err
		}
	}
	a.joined = slices.Grow(a.joined, long)
	return cut(a.joined)
}

// filter returns the records that meet the conditions, with the fields of the query.
func (a *Answerer) filter(in *Batch) *Batch {
	a.applyConditions(in)
	a.filtered += int64(len(in.Records) - len(a.kept))

	out, asked := &a.out, len(a.query.Fields)
	out.Text, out.Position, out.BetweenBlanks, out.InCells = in.Text, in.Position, in.BetweenBlanks, in.InCells
	out.Head, out.File, out.Member = in.Head, in.File, in.Member
	out.Reset(len(in.Text), asked+len(in.Fields)-len(a.request.Fields))
	out.Records = pick(out.Records, in.Records, a.kept)
	if len(in.Readable) > 0 {
		out.Readable = pick(out.Readable, in.Readable, a.kept)
	}
	if in.Positions != nil {
		out.Positions = pick(out.Positions, in.Positions, a.kept)
	}
	for i := range out.Fields {
		from := origin{index: len(in.Fields) - 1} // the one that has been picked
		if i < asked {
			from = a.asked[i]
		}
		if from.index >= 0 {
			out.Fields[i] = pick(out.Fields[i], in.Fields[from.index], a.kept)
			continue
		}
		span := Missing
		if size := len(out.Text); from.fixed != nil {
			out.Text, out.BetweenBlanks = append(out.Text, from.fixed...), false
			span = out.Since(size)
		}
		for range a.kept {
			out.Fields[i] = append(out.Fields[i], span)
		}
	}
	for _, i := range a.kept[:min(len(a.kept), len(in.ValueEnds))] {
		out.Values = append(out.Values, in.Record(i).Values()...)
		out.ValueEnds = append(out.ValueEnds, len(out.Values))
	}
	return out
}

// pick uses the memory of dst.
func pick[T any](dst, from []T, indices []int) []T {
	dst = slices.Grow(dst[:0], len(indices))[:len(indices)]
	for n, i := range indices {
		dst[n] = from[i]
	}
	return dst
}

// applyConditions lists the records that are kept.
func (a *Answerer) applyConditions(in *Batch) {
	a.kept = slices.Grow(a.kept[:0], len(in.Records))[:len(in.Records)]
	for i := range a.kept {
		a.kept[i] = i
	}
	for i, from := range a.tested {
		switch condition := &a.conditions[i]; {
		case from.index >= 0:
			a.kept = condition.keep(a.kept, in.Text, in.Fields[from.index])
		case from.index == isRecord && len(in.Readable) > 0:
			a.kept = condition.keep(a.kept, in.Text, in.Readable)
		case from.index == isRecord:
			a.kept = condition.keep(a.kept, in.Text, in.Records)
		case !condition.holds(from.fixed):
			a.kept = a.kept[:0]
		}
	}
}
