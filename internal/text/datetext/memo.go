package datetext

import (
	"encoding/binary"
	"math/bits"

	"github.com/beamtally/beamtally/io/record/scan"
)

// A Memo remembers what the numbers that values start with have meant, which is several times faster than
// reading them again. It knows dates like 2024-3-9 and 2024/03/09, and reads them as a [Finder] without Clock
// does. Its zero value is ready.
type Memo struct {
	// Pattern is the finder's. With one, it knows dates like 9/3/2024 too.
	Pattern *Pattern
	// slots is made on first use, since many inputs never need it.
	slots *[1 << memoBits]memoSlot
	used  []uint16
}

const memoBits = 16

// A memoSlot without a stamp is that of numbers that are no date.
type memoSlot struct {
	spelling
	stamp Stamp
	count int64
}

// A spelling is the first eight bytes of a value, and up to three more that go on with its numbers.
type spelling struct{ head, tail uint64 }

const shortestDate, longestDate = len("2024-3-9"), len("2024-03-09")

func spellingOf(start *[2 * shortestDate]byte, size uint32) spelling {
	tail := binary.LittleEndian.Uint64(start[shortestDate:])
	// The lowest bit of ends is the high one of the first byte that is left out.
	ends := outsideNumbers(tail) | 0x80<<(8*min(size-uint32(shortestDate), 3)&63)
	return spelling{binary.LittleEndian.Uint64(start[:]), tail & (ends&-ends>>7 - 1)}
}

func (s spelling) slot() uint16 {
	const oddGoldenRatio = 0x9e3779b97f4a7c15
	return uint16((s.head ^ s.head>>31 + s.tail<<7) * oddGoldenRatio >> (64 - memoBits))
}

func (m *Memo) mayLead(value []byte) bool {
	if len(value) < shortestDate || cap(value) < 2*shortestDate {
		return false
	}
	head := binary.LittleEndian.Uint64(value)
	if m.Pattern != nil {
		return len(m.Pattern.rest) == 0 && outsideNumbers(head) == 0
	}
	// That is four bytes like digits, and / or -.
	const mask, wanted = 0xfd_f0f0f0f0, '-'<<32 | 0x30303030
	return head&mask == wanted
}

// read returns the date that some numbers start with, if it has a year.
func (m *Memo) read(numbers text) (stamp Stamp) {
	if m.Pattern != nil {
		stamp = m.Pattern.find(numbers, 1, false, &recent{})
	} else if year := numbers.year(0); year >= 0 {
		stamp = numbers.numbersAfterYear(year, 0).stamp
	}
	if stamp.Year() == 0 {
		return 0
	}
	return stamp
}

// Leading returns the date that a value starts with, or 0. spill is as for [Memo.Count].
func (m *Memo) Leading(value []byte, spill func(Stamp, int64)) Stamp {
	if !m.mayLead(value) {
		return 0
	}
	s := spellingOf((*[2 * shortestDate]byte)(value[:2*shortestDate]), uint32(len(value)))
	if m.slots == nil {
		m.slots = new([1 << memoBits]memoSlot)
	}
	slot := &m.slots[s.slot()]
	if slot.spelling == s {
		return slot.stamp
	}
	if slot.head == 0 {
		m.used = append(m.used, s.slot())
	} else if slot.count > 0 {
		spill(slot.stamp, slot.count)
	}
	*slot = memoSlot{spelling: s}
	if t := text(value[:shortestDate+(bits.Len64(s.tail)+7)/8]); outsideNumbers(s.head) == 0 && len(t) <= longestDate {
		slot.stamp = m.read(t)
	}
	return slot.stamp
}

// Count counts the values that start with a date that it knows, and appends the index of each other one to
// others. It holds the counts until it needs their room or is flushed, and then gives them to spill.
func (m *Memo) Count(text []byte, values []scan.Span, others []int32, spill func(Stamp, int64)) []int32 {
	for i := 0; i < len(values); i++ {
		if m.slots != nil {
			i += m.takeKnown(text[:cap(text)], values[i:], nil)
		}
		if i == len(values) {
			break
		}
		if m.Leading(values[i].In(text), spill) == 0 {
			others = append(others, int32(i))
		} else {
			i-- // it is known now
		}
	}
	return others
}

// takeKnown stores the values' dates in stamps, or else counts them. It returns how many come before one that needs more.
func (m *Memo) takeKnown(text []byte, values []scan.Span, stamps []Stamp) int {
	slots := m.slots
	for i, value := range values {
		size := value.End - value.Start
		if size < uint32(shortestDate) || int(value.Start)+2*shortestDate > len(text) {
			return i
		}
		s := spellingOf((*[2 * shortestDate]byte)(text[value.Start:int(value.Start)+2*shortestDate]), size)
		slot := &slots[s.slot()]
		if slot.spelling != s || slot.stamp == 0 {
			return i
		}
		if i < len(stamps) {
			stamps[i] = slot.stamp
		} else {
			slot.count++
		}
	}
	return len(values)
}

// Known stores the date that each value starts with, and returns how many come before one that it does not know.
func (m *Memo) Known(text []byte, values []scan.Span, stamps []Stamp) int {
	if m.slots == nil {
		return 0
	}
	return m.takeKnown(text[:cap(text)], values, stamps[:len(values)])
}

// Flush gives all counts to spill.
func (m *Memo) Flush(spill func(Stamp, int64)) {
	for _, used := range m.used {
		if slot := &m.slots[used]; slot.count > 0 {
			spill(slot.stamp, slot.count)
			slot.count = 0
		}
	}
}

// outsideNumbers sets the high bit of each byte that is not a digit, - . or /.
func outsideNumbers(word uint64) uint64 {
	low := word & (0x7f * eachByte)
	return (^(low + (0x80-'-')*eachByte) | (low + (0x7f-'9')*eachByte) | word) & (0x80 * eachByte)
}
