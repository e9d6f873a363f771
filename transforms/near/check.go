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
	return &checker{threshold: c.Params.Threshold, shingler: shingler{width: c.Params.Shingle}, texts: map[member]*heldText{}}, nil
}

// A heldText is one of the current block.
type heldText struct {
	raw           []byte
	hasCandidates byte
	// parts is set on first use.
	parts *shingled
}

type checker struct {
	threshold float64
	shingler  shingler
	comparer  comparer

	block []byte
	texts map[member]*heldText
	raw   []byte
	// parts are used again for each block. Those from used on are free.
	parts []*shingled
	used  int
	key   []byte
}

// Rekey relies on candidates coming before their record, as members sort.
func (c *checker) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() {
		block, rest := tally.CutColumn(rows.Key())
		if !bytes.Equal(block, c.block) {
			c.begin(block)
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

func (c *checker) begin(block []byte) {
	c.block, c.raw, c.used, c.comparer.own.text = append(c.block[:0], block...), c.raw[:0], 0, nil
	clear(c.texts)
	// Each would in time grow to the size of the largest text.
	size := 0
	c.parts = slices.DeleteFunc(c.parts, func(parts *shingled) bool {
		size += cap(parts.plain)
		return size > 2*blockSize
	})
}

func (c *checker) check(later member, candidates []byte, emit *tally.Emitter) error {
	for candidate := range slices.Chunk(candidates, len(later)) {
		earlier := c.texts[member(candidate)]
		if earlier == nil {
			return fault.Input("an input has changed since the job first read it")
		}
		both, either := c.overlap(c.texts[later], earlier)
		if float64(both)/float64(either) < c.threshold {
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
	if parts := c.partsOf(later); c.comparer.own.text != parts {
		c.comparer.start(parts)
	}
	return c.comparer.overlap(c.partsOf(earlier), c.threshold)
}

func (c *checker) partsOf(text *heldText) *shingled {
	if text.parts == nil {
		if c.used == len(c.parts) {
			c.parts = append(c.parts, &shingled{})
		}
		text.parts, c.used = c.parts[c.used], c.used+1
		c.shingler.read(text.parts, text.raw)
	}
	return text.parts
}
