package tally

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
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
	return Plan{Schema: from, Into: FirstPart, AnyOrder: true}
}

func (packing) NewRekeyer(from Schema, _ Totals) (Rekeyer, error) {
	return &packer{keeps: from.Keeps != Nothing}, nil
}

// A packer gathers positions in a slot for each window. It has slots for a gigabyte of input, so windows
// further apart than that push each other out.
type packer struct {
	keeps bool
	// slots grows to that size only if there are many records.
	slots   []slot
	emitted int
	// touched keeps the compiler from dropping the loads that bring slots into the cache.
	touched uint8
}

const fewSlots, manySlots = 1 << 8, 1 << 15

// A slot fills two cache lines.
type slot struct {
	size, records uint8
	key           [126]byte
}

func (p *packer) Rekey(rows *Rows, emit *Emitter) error {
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
		// In a loop without branches, the cache misses of the slots overlap.
		for _, position := range positions[:n] {
			s := p.slotOf(position)
			p.touched += s.size + s.key[len(s.key)-1]
		}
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

func (p *packer) slotOf(position uint64) *slot {
	return &p.slots[position/windowSize&uint64(len(p.slots)-1)]
}

func (p *packer) add(position uint64, count int64, emit *Emitter) {
	s, window := p.slotOf(position), position&^(windowSize-1)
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
	chosen []chosenRecord
}

type chosenRecord struct {
	text  scan.Span
	count int64
}

func (l *listReader) has(position uint64) bool {
	offset := position % windowSize
	if position-offset != l.window {
		l.load(position - offset)
	}
	return l.listed[offset/64]>>(offset%64)&1 == 1
}

// choose returns some records of a batch, valid until the next call. Those that are not listed count as 1.
// Which are listed cannot be predicted, so no branch depends on that.
func (l *listReader) choose(batch *record.Batch, choice Choice) []chosenRecord {
	var flip uint64
	if choice == Unlisted {
		flip = 1
	}
	chosen, n := slices.Grow(l.chosen[:0], len(batch.Records))[:len(batch.Records)], uint64(0)
	for i, text := range batch.Records {
		position := batch.Record(i).Position()
		if position&^(windowSize-1) != l.window {
			l.load(position &^ (windowSize - 1))
		}
		offset := position % windowSize
		chosen[n] = chosenRecord{text, l.counts[offset]&int64(flip-1) | int64(flip)}
		n += l.listed[offset/64]>>(offset%64)&1 ^ flip
	}
	l.chosen = chosen
	return chosen[:n]
}

// someFrom returns the position of a listed record in the next window that has any.
func (l *listReader) someFrom(position uint64) uint64 {
	l.marks.moveTo(position)
	if len(l.marks.Key) < numberSize+2 {
		return noWindow
	}
	return l.marks.position + uint64(binary.LittleEndian.Uint16(l.marks.Key[numberSize:]))
}

func (l *listReader) load(window uint64) {
	l.window = window
	clear(l.listed[:])
	for l.marks.moveTo(window); l.marks.position == window; l.marks.next() {
		for rest := l.marks.Key[numberSize:]; len(rest) > 2; {
			offset := binary.LittleEndian.Uint16(rest) % windowSize
			count, size := uint64(rest[2]), 1
			if count >= 0x80 {
				count, size = binary.Uvarint(rest[2:])
			}
			l.listed[offset/64] |= 1 << (offset % 64)
			l.counts[offset], rest = int64(count), rest[2+max(size, 1):]
		}
	}
}
