package near

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/internal/removal"
	"github.com/beamtally/beamtally/transforms/tally"
)

// A member is a record within keys: its origin, its position, and the number of bits in its text's
// size. So members sort in the order in which they get to stay.
type member [10]byte

func (m member) origin() byte     { return m[0] }
func (m member) position() uint64 { return binary.BigEndian.Uint64(m[1:]) }

// size is at least that of the text.
func (m member) size() int { return 1 << m[9] }

func memberOf(excepted bool, r record.Record, text []byte) (m member) {
	m[0], m[9] = removal.OriginOf(excepted), byte(bits.Len(uint(len(text))))
	binary.BigEndian.PutUint64(m[1:], r.Position())
	return m
}

// banding is the job that puts each record in a bucket for each band of its sketch, and in one for all of
// its shingles. A key is the bucket, the member, and a few bits of that last bucket. The count is the number of
// bands that the bucket stands for.
type banding struct{ Reading reading }

func (b banding) Schema() tally.Schema { return b.Reading.schema() }

func (b banding) NewMapper() (tally.Mapper, error) {
	p := b.Reading.Params
	return &bander{
		params: p, excepted: b.Reading.Excepted, texts: textReader{fields: len(p.Fields)}, shingler: shingler{width: p.Shingle},
		bins: make([]uint64, bands*layoutFor(p.Threshold).rows),
	}, p.Validate()
}

type bander struct {
	params   Params
	excepted bool
	texts    textReader
	shingler shingler
	text     shingled
	bins     []uint64
	key      []byte
}

const (
	// bucketSize is that of a hash of seven bytes as a column.
	bucketSize = 9
	printSize  = 2
)

func (b *bander) Map(batch *record.Batch, emit *tally.Emitter) error {
	for i := range batch.Records {
		text, ok := b.texts.textOf(batch, i)
		if !ok {
			continue
		}
		var hashes [bands]uint64
		own, whole := b.hashBands(text, hashes[:0])
		m := memberOf(b.excepted, batch.Record(i), text)
		b.key = append(tally.AppendColumn(b.key[:0], []byte("bucket ")), m[:]...)
		b.key = binary.BigEndian.AppendUint16(b.key, uint16(whole))
		b.add(whole, bands, emit)
		for _, hash := range own {
			b.add(hash, 1, emit)
		}
	}
	return nil
}

// hashBands gives a text without words no bands, so that it only meets its copies.
func (b *bander) hashBands(text []byte, hashes []uint64) (_ []uint64, whole uint64) {
	drop, done := makeRoom(len(text)/2, b.params)
	defer done()
	if drop {
		defer func() { b.text = shingled{} }()
	}
	b.shingler.read(&b.text, text)
	if len(b.text.hashes) == 0 {
		return nil, hashOf(text)
	}
	for _, hash := range b.text.hashes {
		whole += hash
	}
	sketch(b.bins, b.text.hashes)
	for band := range slices.Chunk(b.bins, len(b.bins)/bands) {
		hash := uint64(len(hashes)) << 48
		for _, bin := range band {
			hash = mix(hash ^ bin)
		}
		hashes = append(hashes, hash)
	}
	return hashes, mix(whole)
}

func (b *bander) add(hash uint64, weight int64, emit *tally.Emitter) {
	// A column without zeros stands as it is, before the two that end it.
	const noZeros = 0x0101010101010101
	binary.BigEndian.PutUint64(b.key, (hash|noZeros)<<8)
	emit.Add(b.key, weight)
}

// leaders is how many of a bucket's first members, of each origin, the later ones are compared with. That
// keeps the work linear where a million pages come from one template.
const leaders = 16

// bucketing is the pass that tells each member of a bucket its leaders. A key is the member as a column,
// whether any earlier member is not among the leaders, and then those.
type bucketing struct{ Params Params }

func (b bucketing) Plan(from tally.Schema) tally.Plan {
	from.NewKeys = false
	return tally.Plan{Schema: from, Into: tally.ByKey, Parts: b.Params.Tally.NumParts(), Grouped: true}
}

func (bucketing) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return &bucket{}, nil }

type bucket struct {
	name    [bucketSize]byte
	leaders []byte
	// prints tells the leaders of each origin apart, so that copies of one text take only one place.
	prints   [removal.Own + 1][]uint16
	overfull byte
	key      []byte
}

func (b *bucket) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() {
		name, rest := rows.Key()[:bucketSize], rows.Key()[bucketSize:]
		m, fingerprint := member(rest), binary.BigEndian.Uint16(rest[len(rest)-printSize:])
		if !bytes.Equal(name, b.name[:]) {
			b.name, b.leaders, b.overfull = [bucketSize]byte(name), b.leaders[:0], 0
			b.prints[removal.Excepted], b.prints[removal.Own] = b.prints[removal.Excepted][:0], b.prints[removal.Own][:0]
		}
		if m.origin() == removal.Own && len(b.leaders) > 0 {
			b.key = append(append(tally.AppendColumn(b.key[:0], m[:]), b.overfull), b.leaders...)
			emit.Add(b.key, rows.Count())
		}
		switch prints := &b.prints[m.origin()]; {
		case slices.Contains(*prints, fingerprint):
		case len(*prints) < leaders:
			b.leaders, *prints = append(b.leaders, m[:]...), append(*prints, fingerprint)
		default:
			b.overfull = 1
		}
	}
	return nil
}
