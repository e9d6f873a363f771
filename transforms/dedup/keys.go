package dedup

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/fold"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

// With a Field, each key starts with one of these.
const (
	withField    = '0'
	withoutField = '1'
)

// WithoutField is the note of the lines that lack the field.
const WithoutField = "without that field"

type job struct {
	Params
	// Ordered is set if the input's lines have positions.
	Ordered bool
}

func (j job) Schema() tally.Schema {
	schema := tally.Schema{Name: "dedup", Reads: j.query(), Options: map[string]string{
		"field": tally.Option(j.Field), "delimiter": j.Delimiter, "ignore-case": tally.Option(j.IgnoreCase),
		"repeated": tally.Option(j.Repeated), "order": string(cmp.Or(j.Order, Sorted)),
	}}
	if j.Field != 0 || j.IgnoreCase {
		schema.Keeps = tally.FirstValue
	} else if j.Order == FirstSeen {
		schema.Keeps = tally.FirstPosition
	}
	if j.Repeated {
		schema.MinCount = 2
	}
	return schema
}

func (j job) NewMapper() (tally.Mapper, error) {
	if j.Order == FirstSeen && !j.Ordered {
		return nil, fault.Params("strings have no order to keep; give dedup the splits of textfile.Splits")
	}
	return &keyer{job: j, keeps: j.Schema().Keeps}, j.Validate()
}

// keyer files each line under what is compared of it.
type keyer struct {
	job
	keeps tally.Keeping
	key   []byte
}

func (k *keyer) Map(batch *record.Batch, emit *tally.Emitter) error {
	if k.keeps == tally.Nothing {
		emit.AddEach(batch.Text, batch.Records)
		return nil
	}
	for i := range batch.Records {
		r := batch.Record(i)
		key := r.Text()
		if k.keeps == tally.FirstValue {
			k.key = k.appendKey(k.key[:0], r, emit)
			key = k.key
		}
		emit.Keep(r, key, nil, r.Text())
	}
	return nil
}

func (k *keyer) appendKey(key []byte, r record.Record, emit *tally.Emitter) []byte {
	compared := r.Text()
	if k.Field != 0 {
		var ok bool
		if compared, ok = r.Field(0); !ok {
			emit.Note(WithoutField, r)
			return k.appendUnique(append(key, withoutField), r)
		}
		key = append(key, withField)
	}
	if k.IgnoreCase {
		return fold.Append(key, compared)
	}
	return append(key, compared...)
}

// appendUnique appends what no other record has. Its position will do, if it has one.
func (k *keyer) appendUnique(key []byte, r record.Record) []byte {
	if k.Ordered {
		return binary.BigEndian.AppendUint64(key, r.Position())
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, rand.Uint64()), rand.Uint64())
}
