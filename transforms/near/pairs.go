package near

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

const (
	// maxCandidates is how many earlier records one is compared with.
	maxCandidates = 32
	// blockSize is about how much text is brought together to be compared. A text that many records are
	// compared with is sent once for each block.
	blockSize = 1 << 20
)

// pairing is the pass that picks each record's candidates, and gathers them in blocks. It marks a record
// for each block that needs its text: with a kind, the block's name, and then any candidates.
type pairing struct{ Params Params }

// The kinds of mark.
const (
	withCandidates = iota
	asCandidate
)

// A blockName is the position of the block's first record, and a number.
type blockName [9]byte

func (pairing) Plan(from tally.Schema) tally.Plan {
	from.NewKeys, from.Group = true, 0
	return tally.Plan{Schema: from, Into: tally.FirstPart, Grouped: true}
}

func (p pairing) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) {
	return &pairer{enough: layoutFor(p.Params.Threshold).enough, at: map[member]int{}, inBlock: map[member]bool{}}, nil
}

type candidate struct {
	member
	// shared counts the bands that it leads for the record.
	shared int64
}

type pairer struct {
	enough int64
	// column is that of the current record.
	column     []byte
	candidates []candidate
	at         map[member]int
	// overfull counts the bands in which the record may have missed others.
	overfull int64

	block   blockName
	inBlock map[member]bool
	size    int
	key     []byte
}

func (p *pairer) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() {
		column, rest := tally.CutColumn(rows.Key())
		if !bytes.Equal(column, p.column) {
			p.finish(emit)
			p.column = append(p.column, column...)
		}
		p.overfull += int64(rest[0]) * rows.Count()
		for leader := range slices.Chunk(rest[1:], len(member{})) {
			i, known := p.at[member(leader)]
			if !known {
				i, p.candidates = len(p.candidates), append(p.candidates, candidate{member: member(leader)})
				p.at[member(leader)] = i
			}
			p.candidates[i].shared += rows.Count()
		}
	}
	return nil
}

func (p *pairer) Flush(emit *tally.Emitter) error {
	p.finish(emit)
	return nil
}

func (p *pairer) finish(emit *tally.Emitter) {
	inOrder := func(a, b candidate) int { return bytes.Compare(a.member[:], b.member[:]) }
	likely := slices.DeleteFunc(p.candidates, func(c candidate) bool { return c.shared+p.overfull < p.enough })
	if len(likely) > maxCandidates {
		slices.SortFunc(likely, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.shared, a.shared), inOrder(a, b)) })
		likely = likely[:maxCandidates]
	}
	slices.SortFunc(likely, inOrder)
	for number := byte(0); len(likely) > 0; number++ {
		likely = p.addToBlock(member(p.column), number, likely, emit)
	}
	p.column, p.candidates, p.overfull = p.column[:0], p.candidates[:0], 0
	clear(p.at)
}

// addToBlock adds a record and as many of its candidates as fit, and returns the others.
func (p *pairer) addToBlock(later member, number byte, candidates []candidate, emit *tally.Emitter) []candidate {
	if p.size == 0 || number > 0 || p.size+later.size()+candidates[0].size() > blockSize {
		binary.BigEndian.PutUint64(p.block[:], later.position())
		p.block[len(p.block)-1], p.size = number, 0
		clear(p.inBlock)
	}
	// Each member also takes some memory beside its text.
	const overhead = 256
	p.inBlock[later], p.size = true, p.size+later.size()+overhead
	taken := 0
	for ; taken < len(candidates); taken++ {
		c := candidates[taken]
		if p.inBlock[c.member] {
			continue
		}
		if taken > 0 && p.size+c.size() > 2*blockSize {
			break
		}
		p.inBlock[c.member], p.size = true, p.size+c.size()+overhead
		p.key = append(append(tally.AppendPosition(p.key[:0], c.position()), asCandidate), p.block[:]...)
		emit.Add(p.key, 1)
	}
	p.key = append(append(tally.AppendPosition(p.key[:0], later.position()), withCandidates), p.block[:]...)
	for _, c := range candidates[:taken] {
		p.key = append(p.key, c.member[:]...)
	}
	emit.Add(p.key, 1)
	return candidates[taken:]
}

// fetching is the job that sends the texts to their blocks. A key is the block as a column, the member,
// whether that has any candidates at all, the number of those in this block, their members, and the text.
type fetching struct{ Reading reading }

func (f fetching) Schema() tally.Schema { return f.Reading.schema() }

func (f fetching) NewMapper() (tally.Mapper, error) {
	return &fetcher{excepted: f.Reading.Excepted, texts: textReader{fields: len(f.Reading.Params.Fields)}}, nil
}

type fetcher struct {
	excepted bool
	texts    textReader
	key      []byte
}

func (f *fetcher) Map(batch *record.Batch, emit *tally.Emitter) error {
	for i := range batch.Records {
		r := batch.Record(i)
		text, ok := f.texts.textOf(batch, i)
		if !ok {
			emit.Note(WithoutText, r)
		}
		var hasCandidates byte
		for mark := range emit.Marks(r) {
			if mark[0] == withCandidates { // which sorts first
				hasCandidates = 1
			}
			m, block, candidates := memberOf(f.excepted, r, text), mark[1:][:len(blockName{})], mark[1+len(blockName{}):]
			f.key = append(append(tally.AppendColumn(f.key[:0], block), m[:]...), hasCandidates, byte(len(candidates)/len(m)))
			f.key = append(append(f.key, candidates...), text...)
			emit.Add(f.key, 1)
		}
	}
	return nil
}
