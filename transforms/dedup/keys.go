package dedup

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/fold"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/transforms/tally"
)

// A key that is one field as it stands needs no copy, unless it starts with escape, which UTF-8 never has.
// Other keys of fields start with escape and then one of these, so that records without a key come last.
const (
	escape     = 0xff
	withKey    = '0'
	withoutKey = '1'
)

// WithoutKey is the note of the records whose compared fields are all empty or missing.
const WithoutKey = "without a key"

type job struct {
	Params
	// Ordered is set if the input's records have positions.
	Ordered bool
	// Rereads is set if positions will do in place of records.
	Rereads bool
	// HasExceptions is set if some input is Excepted: its keys are taken out of the result.
	HasExceptions, Excepted bool
}

func (j job) Schema() tally.Schema {
	keep, _ := parseKeep(j.Keep) // NewMapper tells its error
	schema := tally.Schema{Name: "dedup", Records: true, Reads: record.Query{Fields: j.compared(), Delimiter: j.Delimiter}, Options: map[string]string{
		"field": strings.Join(j.compared(), ","), "delimiter": j.Delimiter, "ignore-case": tally.Option(j.IgnoreCase), "trim": tally.Option(j.Trim),
		"repeated": tally.Option(j.Repeated), "order": string(cmp.Or(j.Order, Sorted)), "keep": j.Keep,
	}}
	schema.Options["except"] = tally.Option(j.HasExceptions)
	if j.Excepted {
		schema.Records = len(j.compared()) == 0
	} else if keep.field != "" {
		schema.Reads.Fields = append(slices.Clip(schema.Reads.Fields), keep.field)
	}
	switch {
	case keep != keepRule{}:
		schema.Keeps = tally.BestValue
	case j.changesRecord() && !j.Rereads:
		schema.Keeps = tally.FirstValue
	case j.Order == FirstSeen, j.HasExceptions:
		schema.Keeps = tally.FirstPosition
	}
	schema.Reads.FieldsOnly = len(j.compared()) > 0 && (j.Rereads || j.Excepted)
	schema.Unordered = j.Order == FirstSeen
	if j.Repeated {
		schema.MinCount = 2
	}
	return schema
}

// changesRecord reports whether something else is compared than a record as it is.
func (p Params) changesRecord() bool { return len(p.compared()) > 0 || p.IgnoreCase || p.Trim }

func (j job) NewMapper() (tally.Mapper, error) {
	return j.newKeyer()
}

func (j job) newKeyer() (*keyer, error) {
	keep, _ := parseKeep(j.Keep) // as does Validate
	if !j.Ordered && (j.Order == FirstSeen || keep == keepRule{highest: true}) {
		return nil, fault.Params("strings have no order to keep; give dedup the splits of textfile.Splits")
	}
	return &keyer{job: j, keeps: j.Schema().Keeps, fields: len(j.compared()), ranker: ranker{keepRule: keep}}, j.Validate()
}

// keyer files each record under what is compared of it.
type keyer struct {
	job
	ranker    ranker
	keeps     tally.Keeping
	fields    int
	key, part []byte
}

func (k *keyer) Map(batch *record.Batch, emit *tally.Emitter) error {
	if k.keeps == tally.Nothing {
		emit.AddEach(batch.Text, batch.Records)
		return nil
	}
	if k.keeps == tally.FirstPosition && !k.Excepted && !k.changesRecord() {
		emit.KeepEach(batch, batch.Records)
		return nil
	}
	if k.keeps != tally.BestValue && !k.Excepted && k.comparesOneField() && standAsKeys(batch.Text, batch.Fields[0]) {
		emit.KeepEach(batch, batch.Fields[0])
		return nil
	}
	for i := range batch.Records {
		r := batch.Record(i)
		key, rank, err := k.keyAndRank(r, emit)
		switch {
		case err != nil:
			return err
		case k.Excepted:
			emit.Exclude(key)
		case k.Rereads:
			emit.Keep(r, key, rank, nil)
		default:
			emit.Keep(r, key, rank, r.Text())
		}
	}
	return nil
}

// keyAndRank returns what is valid until the next call.
func (k *keyer) keyAndRank(r record.Record, emit *tally.Emitter) (key, rank []byte, err error) {
	if k.keeps == tally.BestValue && !k.Excepted {
		rank, err = k.ranker.rank(r, k.fields)
	}
	if k.fields == 0 && !k.IgnoreCase && !k.Trim {
		return r.Text(), rank, err
	}
	if k.comparesOneField() {
		if value, _ := r.Field(0); standsAsKey(value) {
			return value, rank, err
		}
	}
	k.key = k.appendKey(k.key[:0], r, emit)
	return k.key, rank, err
}

// comparesOneField reports whether keys can be a field as it stands.
func (k *keyer) comparesOneField() bool {
	return k.fields == 1 && !k.IgnoreCase && !k.Trim
}

func standsAsKey(value []byte) bool { return len(value) > 0 && value[0] != escape }

func standAsKeys(text []byte, values []scan.Span) bool {
	return !slices.ContainsFunc(values, func(value scan.Span) bool { return !standsAsKey(value.In(text)) })
}

func (k *keyer) appendKey(key []byte, r record.Record, emit *tally.Emitter) []byte {
	if k.fields == 0 {
		return append(key, k.plain(r.Text())...)
	}
	key = append(key, escape, withKey)
	size := 0
	for i := range k.fields {
		value, _ := r.Field(i)
		value = k.plain(value)
		size += len(value)
		if i < k.fields-1 {
			key = tally.AppendColumn(key, value)
		} else {
			key = append(key, value...)
		}
	}
	if size > 0 {
		return key
	}
	emit.Note(WithoutKey, r)
	return k.appendUnique(append(key[:0], escape, withoutKey), r)
}

// plain returns what is compared of a value, valid until the next call.
func (k *keyer) plain(value []byte) []byte {
	if k.Trim {
		value = bytes.TrimSpace(value)
	}
	if k.IgnoreCase {
		k.part = fold.Append(k.part[:0], value)
		return k.part
	}
	return value
}

// appendUnique appends what no other record has. Its position will do, if it has one.
func (k *keyer) appendUnique(key []byte, r record.Record) []byte {
	if k.Ordered {
		return binary.BigEndian.AppendUint64(key, r.Position())
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, rand.Uint64()), rand.Uint64())
}
