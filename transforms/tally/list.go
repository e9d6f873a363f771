package tally

import (
	"encoding/binary"
	"math"
)

// Sorting a row for each record would cost half as much again as finding the records. So positions are
// only gathered by window. A mark is the start of a window, and then an offset and a count for some of
// its records, in any order. The mark's own count is their number.
const (
	windowSize = 1 << 15
	noWindow   = math.MaxUint64
)

// packing is the pass that makes such marks.
type packing struct{}

func (packing) Plan(from Schema) Plan {
	from.Keeps, from.MinCount, from.Group, from.NewKeys = Nothing, 0, 0, true
	return Plan{Schema: from, Into: FirstPart}
}

func (packing) NewRekeyer(from Schema, _ Totals) (Rekeyer, error) {
	return &packer{keeps: from.Keeps != Nothing}, nil
}

// A packer has a slot for each window of a gigabyte. Windows further apart push each other out.
type packer struct {
	keeps bool
	// slots grows to that size only if there are many records.
	slots   []slot
	emitted int
}

const fewSlots, manySlots = 1 << 8, 1 << 15

// A slot fills two cache lines.
type slot struct {
	size, records uint8
	key           [126]byte
}

func (p *packer) Rekey(rows *Rows, emit *Emitter) error {
	// In a loop of their own, the cache misses of the slots overlap.
	var positions [64]uint64
	var counts [len(positions)]int64
	for n := len(positions); n == len(positions); {
		for n = 0; n < len(positions) && rows.Next(); n++ {
			positions[n], counts[n] = rows.Position(), rows.Count()
			if !p.keeps {
				positions[n], _ = CutPosition(rows.Key())
			}
		}
		p.grow(emit)
		for i, position := range positions[:n] {
			p.add(position, counts[i], emit)
		}
	}
	return nil
}

func (p *packer) grow(emit *Emitter) {
	if p.slots == nil {
		p.slots = make([]slot, fewSlots)
	} else if len(p.slots) == fewSlots && p.emitted > manySlots {
		_ = p.Flush(emit) // it has no errors
		p.slots = make([]slot, manySlots)
	}
}

func (p *packer) add(position uint64, count int64, emit *Emitter) {
	s, window := &p.slots[position/windowSize&uint64(len(p.slots)-1)], position&^(windowSize-1)
	if s.records == 0 || binary.BigEndian.Uint64(s.key[:]) != window || int(s.size) > len(s.key)-2-binary.MaxVarintLen64 {
		p.empty(s, emit)
		s.size = uint8(len(AppendPosition(s.key[:0], window)))
	}
	key := binary.AppendUvarint(binary.LittleEndian.AppendUint16(s.key[:s.size], uint16(position%windowSize)), uint64(count))
	s.size, s.records = uint8(len(key)), s.records+1
}

func (p *packer) empty(s *slot, emit *Emitter) {
	if s.records > 0 {
		emit.Add(s.key[:s.size], int64(s.records))
		s.records, p.emitted = 0, p.emitted+1
	}
}

func (p *packer) Flush(emit *Emitter) error {
	for i := range p.slots {
		p.empty(&p.slots[i], emit)
	}
	return nil
}

// A listReader finds records among such marks.
type listReader struct {
	marks  *markReader
	window uint64
	// counts is valid where listed has a bit.
	listed [windowSize / 64]uint64
	counts [windowSize]int64
}

// find returns 1 for a record that is not listed.
func (l *listReader) find(position uint64) (count int64, isListed bool) {
	offset := position % windowSize
	if position-offset != l.window {
		l.load(position - offset)
	}
	if l.listed[offset/64]>>(offset%64)&1 == 0 {
		return 1, false
	}
	return l.counts[offset], true
}

func (l *listReader) load(window uint64) {
	l.window = window
	clear(l.listed[:])
	for l.marks.moveTo(window); l.marks.position == window; l.marks.next() {
		for rest := l.marks.Key[numberSize:]; len(rest) > 2; {
			offset := binary.LittleEndian.Uint16(rest) % windowSize
			count, size := binary.Uvarint(rest[2:])
			l.listed[offset/64] |= 1 << (offset % 64)
			l.counts[offset], rest = int64(count), rest[2+max(size, 1):]
		}
	}
}
