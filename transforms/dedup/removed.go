package dedup

import (
	"bytes"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/internal/removal"
	"github.com/beamtally/beamtally/transforms/tally"
)

// Removed returns summed runs with one JSON line for each record that [DistinctRuns] removes: where it
// is, and where its match is. It reads the inputs by itself, so they must be what [tally.Rereadable]
// has returned.
func Removed(s beam.Scope, input beam.PCollection, params Params, except ...beam.PCollection) beam.PCollection {
	s = s.Scope("dedup.Removed")
	if params.Repeated {
		return tally.Refuse(s, fault.Params("dedup.Params.Repeated leaves out records that have no match, so dedup.Removed cannot list them"))
	}
	keys := job{Params: params, Ordered: true, Rereads: true}
	runs := []beam.PCollection{tally.Run(s, input, members{keys}, params.Tally)}
	keys.Excepted = true
	for _, other := range except {
		runs = append(runs, tally.Aside(s, tally.Run(s, other, members{keys}, params.Tally)))
	}
	matches := tally.Rekey(s, tally.Sum(s, beam.Flatten(s, runs...)), matching{})
	return removal.Describe(s, matches, append([]beam.PCollection{input}, except...))
}

// members is the job that lists the records of each key, with the one that stays first.
type members struct{ Keys job }

func (m members) Schema() tally.Schema {
	schema := m.Keys.Schema()
	schema.Keeps, schema.Records, schema.NewKeys, schema.Group = tally.Nothing, false, true, 1
	schema.Unordered = false
	return schema
}

func (m members) NewMapper() (tally.Mapper, error) {
	k, err := m.Keys.newKeyer()
	return &memberLister{keyer: k}, err
}

type memberLister struct {
	keyer  *keyer
	member []byte
}

func (m *memberLister) Map(batch *record.Batch, emit *tally.Emitter) error {
	text, keys := m.keyer.keysOf(batch, emit)
	for i, key := range keys {
		r := batch.Record(i)
		rank, err := m.keyer.rank(r)
		if err != nil {
			return err
		}
		m.member = append(tally.AppendColumn(m.member[:0], key.In(text)), removal.OriginOf(m.keyer.Excepted))
		m.member = tally.AppendPosition(tally.AppendColumn(m.member, rank), r.Position())
		emit.Add(m.member, 1)
	}
	return nil
}

// matching is the pass that pairs each later member with the first.
type matching struct{}

func (matching) Plan(from tally.Schema) tally.Plan {
	from.Group = 0
	return tally.Plan{Schema: from, Into: tally.FirstPart, Grouped: true}
}

func (matching) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return &matcher{}, nil }

type matcher struct {
	key []byte
	// first is 0 before any row.
	first uint64
}

func (m *matcher) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	var match []byte
	for rows.Next() {
		key, rest := tally.CutColumn(rows.Key())
		_, place := tally.CutColumn(rest[1:])
		position, _ := tally.CutPosition(place)
		switch {
		case m.first == 0 || !bytes.Equal(key, m.key):
			m.key, m.first = append(m.key[:0], key...), position
		case rest[0] == removal.Own:
			match = removal.AppendMatch(match[:0], position, m.first, removal.Same)
			emit.Add(match, 1)
		}
	}
	return nil
}
