package near

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/beamtally/beamtally/transforms/tally"
)

const (
	// maxCandidates is how many earlier records one is compared with.
	maxCandidates = 32
	// maxBlockSize is about how much text is brought together to be compared. A text that many records are
	// compared with is sent once for each block.
	maxBlockSize = 1 << 20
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
	return &pairer{blockSize: int(min(p.Params.Tally.Budget()/128, maxBlockSize)), enough: layoutFor(p.Params.Threshold).enough, at: map[uint64]int{}, inBlock: map[uint64]bool{}}, nil
}

type candidate struct {
	member
	// shared counts the bands that it leads for the record.
	shared int64
}

type pairer struct {
	enough    int64
	blockSize int
	// column is that of the current record.
	column     []byte
	candidates []candidate
	// at and inBlock go by position.
	at map[uint64]int
	// overfull counts the bands in which the record may have missed others.
	overfull int64

	block   blockName
	inBlock map[uint64]bool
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
			position := binary.BigEndian.Uint64(leader[1:])
			i, known := p.at[position]
			if !known {
				i, p.candidates = len(p.candidates), append(p.candidates, candidate{member: member(leader)})
				p.at[position] = i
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
	likely := slices.DeleteFunc(p.candidates, func(c candidate) bool { return c.shared+p.overfull < p.enough })
	if len(likely) > maxCandidates {
		likely = likeliest(likely)
	}
	slices.SortFunc(likely, inOrder)
	for number := byte(0); len(likely) > 0; number++ {
		likely = p.addToBlock(member(p.column), number, likely, emit)
	}
	p.column, p.candidates, p.overfull = p.column[:0], p.candidates[:0], 0
	clear(p.at)
}

func inOrder(a, b candidate) int {
	if a.member[0] != b.member[0] {
		return cmp.Compare(a.member[0], b.member[0])
	}
	return cmp.Compare(binary.BigEndian.Uint64(a.member[1:]), binary.BigEndian.Uint64(b.member[1:]))
}

// likeliest returns the maxCandidates that share the most bands. Of ties it takes those that came first,
// which depends only on the sorted keys.
func likeliest(candidates []candidate) []candidate {
	var sharing [2*bands + 1]int
	for _, c := range candidates {
		sharing[min(c.shared, 2*bands)]++
	}
	least, room := int64(2*bands), maxCandidates
	for ; sharing[least] < room; least-- {
		room -= sharing[least]
	}
	return slices.DeleteFunc(candidates, func(c candidate) bool {
		shared := min(c.shared, 2*bands)
		if shared == least {
			room--
		}
		return shared < least || shared == least && room < 0
	})
}

// addToBlock adds a record and as many of its candidates as fit, and returns the others.
func (p *pairer) addToBlock(later member, number byte, candidates []candidate, emit *tally.Emitter) []candidate {
	if p.size == 0 || number > 0 || p.size+later.size()+candidates[0].size() > p.blockSize {
		binary.BigEndian.PutUint64(p.block[:], later.position())
		p.block[len(p.block)-1], p.size = number, 0
		clear(p.inBlock)
	}
	// Each member also takes some memory beside its text.
	const overhead = 256
	p.inBlock[later.position()], p.size = true, p.size+later.size()+overhead
	taken := 0
	for ; taken < len(candidates); taken++ {
		c := candidates[taken]
		if p.inBlock[c.position()] {
			continue
		}
		if taken > 0 && p.size+c.size() > 2*p.blockSize {
			break
		}
		p.inBlock[c.position()], p.size = true, p.size+c.size()+overhead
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
