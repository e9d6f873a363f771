package near

import (
	"bytes"
	"slices"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/transforms/internal/removal"
	"github.com/beamtally/beamtally/transforms/tally"
)

// checking is the pass that compares the texts of each block. For a pair that is similar, a key is the
// later one's position, the earlier member, and whether that may itself be removed. If so, there is also
// a key of just its position.
type checking struct{ Params Params }

func (checking) Plan(from tally.Schema) tally.Plan {
	from.Group = 0
	return tally.Plan{Schema: from, Into: tally.FirstPart, Grouped: true}
}

func (c checking) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) {
	return &checker{params: c.Params, shingler: shingler{width: c.Params.Shingle}, texts: map[member]*heldText{}}, nil
}

// A heldText is one of the current block.
type heldText struct {
	raw           []byte
	hasCandidates byte
	// parts is kept for a text that has been a candidate before, as those from a template are.
	parts        *shingled
	wasCandidate bool
}

type checker struct {
	params   Params
	shingler shingler
	comparer comparer

	block []byte
	texts map[member]*heldText
	raw   []byte
	// The comparer has the parts of compared.
	compared       *heldText
	later, earlier shingled
	key            []byte
}

// Rekey relies on candidates coming before their record, as members sort.
func (c *checker) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() {
		block, rest := tally.CutColumn(rows.Key())
		if !bytes.Equal(block, c.block) {
			c.block, c.raw = append(c.block[:0], block...), c.raw[:0]
			clear(c.texts)
		}
		m, hasCandidates, count := member(rest), rest[len(member{})], int(rest[len(member{})+1])
		rest = rest[len(m)+2:]
		candidates, text := rest[:count*len(m)], rest[count*len(m):]
		c.raw = append(c.raw, text...)
		c.texts[m] = &heldText{raw: c.raw[len(c.raw)-len(text):], hasCandidates: hasCandidates}
		if err := c.check(m, candidates, emit); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) check(later member, candidates []byte, emit *tally.Emitter) error {
	for candidate := range slices.Chunk(candidates, len(later)) {
		earlier := c.texts[member(candidate)]
		if earlier == nil {
			return fault.Input("an input has changed since the job first read it")
		}
		both, either := c.overlap(c.texts[later], earlier)
		if float64(both)/float64(either) < c.params.Threshold {
			continue
		}
		c.key = append(append(tally.AppendPosition(c.key[:0], later.position()), candidate...), earlier.hasCandidates)
		emit.Add(c.key, int64(both)*removal.Same/int64(either))
		if earlier.hasCandidates == 0 { // so it stays, and the record goes
			break
		}
		c.key = tally.AppendPosition(c.key[:0], member(candidate).position())
		emit.Add(c.key, 0)
	}
	return nil
}

func (c *checker) overlap(later, earlier *heldText) (both, either int) {
	if bytes.Equal(later.raw, earlier.raw) {
		return 1, 1
	}
	drop, done := makeRoom(max(len(later.raw), len(earlier.raw)), c.params)
	defer done()
	if drop {
		defer func() { c.compared, c.later, c.earlier, c.comparer = nil, shingled{}, shingled{}, comparer{} }()
	}
	if c.compared != later {
		c.compared = later
		c.shingler.read(&c.later, later.raw)
		c.comparer.start(&c.later)
	}
	parts := earlier.parts
	if parts == nil {
		parts = &c.earlier
		if earlier.wasCandidate && len(earlier.raw) < largeText {
			parts = &shingled{}
			earlier.parts = parts
		}
		earlier.wasCandidate = true
		c.shingler.read(parts, earlier.raw)
	}
	return c.comparer.overlap(parts, c.params.Threshold)
}
