package near

import (
	"encoding/binary"
	"sort"

	"github.com/beamtally/beamtally/transforms/internal/removal"
	"github.com/beamtally/beamtally/transforms/tally"
)

// deciding is the pass that goes through the similar pairs in the input's order. A record is removed by
// the first earlier one that is not removed itself, so no chain removes anything.
type deciding struct{}

func (deciding) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: from, Into: tally.FirstPart, Serial: true}
}

func (deciding) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return &decider{}, nil }

type decider struct {
	// removed holds only those that a later record is similar to.
	removed positionSet
	// The last record that a later one is similar to, and the last that was removed.
	lastNeeded, lastRemoved uint64
}

func (d *decider) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	var match []byte
	for rows.Next() {
		position, rest := tally.CutPosition(rows.Key())
		if len(rest) == 0 {
			d.lastNeeded = position
			continue
		}
		earlier, mayBeRemoved := member(rest).position(), rest[len(member{})] == 1
		if position == d.lastRemoved || mayBeRemoved && d.removed.has(earlier) {
			continue
		}
		match, d.lastRemoved = removal.AppendMatch(match[:0], position, earlier, rows.Count()), position
		emit.Add(match, 1)
		if position == d.lastNeeded {
			d.removed.add(position)
		}
	}
	return nil
}

// A positionSet takes positions in ascending order, and needs about three bytes for each.
type positionSet struct {
	pages []positionPage
	last  uint64
}

type positionPage struct {
	first uint64
	// steps holds the distances to the others, as uvarints.
	steps []byte
}

func (s *positionSet) add(position uint64) {
	const pageSize = 256
	if n := len(s.pages); n > 0 && len(s.pages[n-1].steps) <= pageSize-binary.MaxVarintLen64 {
		s.pages[n-1].steps = binary.AppendUvarint(s.pages[n-1].steps, position-s.last)
	} else {
		s.pages = append(s.pages, positionPage{position, make([]byte, 0, pageSize)})
	}
	s.last = position
}

func (s *positionSet) has(position uint64) bool {
	after := sort.Search(len(s.pages), func(i int) bool { return s.pages[i].first > position })
	if after == 0 {
		return false
	}
	at, steps := s.pages[after-1].first, s.pages[after-1].steps
	for at < position && len(steps) > 0 {
		step, size := binary.Uvarint(steps)
		at, steps = at+step, steps[size:]
	}
	return at == position
}
