package dedup

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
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

// WithoutKey is the note of the records whose compared fields are all empty, null or missing.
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
	ranker     ranker
	keeps      tally.Keeping
	fields     int
	inCells    bool
	text, part []byte
	keys       []scan.Span
}

func (k *keyer) Map(batch *record.Batch, emit *tally.Emitter) error {
	if k.keeps == tally.Nothing {
		emit.AddEach(batch.Text, batch.Records)
		return nil
	}
	text, keys := k.keysOf(batch, emit)
	if k.keeps != tally.BestValue && !k.Excepted {
		emit.KeepEach(batch, text, keys)
		return nil
	}
	for i, key := range keys {
		if k.Excepted {
			emit.Exclude(key.In(text))
			continue
		}
		r := batch.Record(i)
		rank, err := k.rank(r)
		if err != nil {
			return err
		}
		var value []byte
		if !k.Rereads {
			value = r.Text()
		}
		emit.Keep(r, key.In(text), rank, value)
	}
	return nil
}

// rank is valid until the next call. It is nil if the first record is kept.
func (k *keyer) rank(r record.Record) ([]byte, error) {
	if k.keeps != tally.BestValue || k.Excepted {
		return nil, nil
	}
	return k.ranker.rank(r, k.fields)
}

// keysOf returns the key of each record. They are valid until the next call.
func (k *keyer) keysOf(batch *record.Batch, emit *tally.Emitter) (text []byte, keys []scan.Span) {
	k.inCells = batch.InCells
	switch {
	case !k.changesRecord():
		return batch.Text, batch.Records
	case k.comparesOneField() && k.standAsKeys(batch.Text, batch.Fields[0]):
		return batch.Text, batch.Fields[0]
	}
	k.text, k.keys = k.text[:0], k.keys[:0]
	for i := range batch.Records {
		start := len(k.text)
		k.text = k.appendKey(k.text, batch.Record(i), emit)
		k.keys = append(k.keys, scan.Span{Start: uint32(start), End: uint32(len(k.text))})
	}
	k.text = slices.Grow(k.text, blocks.Slack)
	return k.text, k.keys
}

// comparesOneField reports whether keys can be a field as it stands.
func (k *keyer) comparesOneField() bool {
	return k.fields == 1 && !k.IgnoreCase && !k.Trim
}

// isNoKey reports whether a value is none. Of the words that exports have for that, these two are never anything else.
func (k *keyer) isNoKey(value []byte) bool {
	return len(value) == 0 || k.inCells && (string(value) == "NULL" || string(value) == `\N`)
}

func (k *keyer) standsAsKey(value []byte) bool { return !k.isNoKey(value) && value[0] != escape }

func (k *keyer) standAsKeys(text []byte, values []scan.Span) bool {
	for _, value := range values {
		if !k.standsAsKey(value.In(text)) {
			return false
		}
	}
	return true
}

func (k *keyer) appendKey(key []byte, r record.Record, emit *tally.Emitter) []byte {
	if k.fields == 0 {
		return k.appendFolded(key, k.trim(r.Text()))
	}
	if value, _ := r.Field(0); k.comparesOneField() && k.standsAsKey(value) {
		return append(key, value...)
	}
	start, hasKey := len(key), false
	key = append(key, escape, withKey)
	for i := range k.fields {
		value, _ := r.Field(i)
		value = k.trim(value)
		hasKey = hasKey || !k.isNoKey(value)
		if i == k.fields-1 {
			key = k.appendFolded(key, value)
		} else {
			k.part = k.appendFolded(k.part[:0], value)
			key = tally.AppendColumn(key, k.part)
		}
	}
	if hasKey {
		return key
	}
	emit.Note(WithoutKey, r)
	return k.appendUnique(append(key[:start], escape, withoutKey), r)
}

func (k *keyer) trim(value []byte) []byte {
	if k.Trim {
		return bytes.TrimSpace(value)
	}
	return value
}

func (k *keyer) appendFolded(dst, value []byte) []byte {
	if k.IgnoreCase {
		return fold.Append(dst, value)
	}
	return append(dst, value...)
}

// appendUnique appends what no other record has. Its position will do, if it has one.
func (k *keyer) appendUnique(key []byte, r record.Record) []byte {
	if k.Ordered {
		return binary.BigEndian.AppendUint64(key, r.Position())
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, rand.Uint64()), rand.Uint64())
}
