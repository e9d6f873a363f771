package engine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/beamtally/beamtally/io/record/scan"
)

// A key is stored after its header: [payload offset] count length key. A payload is
// stored anywhere, after its length. These are the distances back from the key.
const (
	lengthAt  = 4
	countAt   = lengthAt + 8
	payloadAt = countAt + 4

	keyHeader = countAt
	// payloadOverhead is what a payload adds, beside its own bytes.
	payloadOverhead = payloadAt - countAt + lengthAt + positionSize
	// shortRecordSize is the most that a short key takes.
	shortRecordSize = keyHeader + shortKeySize
	storeSlack      = 2 * scan.Overcopy
)

// An entry stands for a key while keys are sorted.
type entry struct {
	// digits is the part of the key that the sort has reached.
	digits       uint64
	offset, size uint32
}

const entrySize = int(unsafe.Sizeof(entry{}))

// store holds the keys of a table one after another. Its bytes always have
// storeSlack bytes of spare capacity, so a wide load at any key is in bounds.
type store struct {
	bytes   []byte
	entries []entry
	// hasTexts is set once a payload has been more than a position.
	payloads, hasTexts bool
	// lastPosition is the highest that a payload has had.
	lastPosition uint64
	// wasSorted says that the entries' digits are no longer the first of their keys.
	wasSorted bool
	// repeated is how many entries the sort has found equal to another.
	repeated int
	// spare is the second buffer of the sort, and group has the two in which it finishes a group.
	spare, group      []entry
	maxKeys, maxBytes int
}

// slack is the spare capacity to keep. Keys are gathered there.
func (s *store) slack() int { return storeSlack + min(len(s.bytes)/16, gatherRoom) }

func (s *store) fits(keys, size int) bool {
	return len(s.entries)+keys <= s.maxKeys && len(s.bytes)+size+s.slack() <= s.maxBytes
}

// hasRoom reports whether one more key can be added without reserving.
func (s *store) hasRoom(size int) bool {
	return len(s.entries) < cap(s.entries) && len(s.bytes)+size+s.slack() <= cap(s.bytes)
}

// reserve makes room, beyond the limits if a single batch needs that.
func (s *store) reserve(keys, size int) {
	s.entries = withRoom(s.entries, keys, s.maxKeys)
	s.bytes = withRoom(s.bytes, size+s.slack(), s.maxBytes)
}

func (s *store) clear() {
	s.bytes, s.entries, s.repeated, s.wasSorted = s.bytes[:0], s.entries[:0], 0, false
	const hugeKey = 1 << 20
	if cap(s.bytes) > s.maxBytes+hugeKey {
		s.bytes = nil
	}
}

// add stores a new key and returns its offset.
func (s *store) add(key []byte, count int64) uint32 {
	if s.payloads {
		s.bytes = binary.LittleEndian.AppendUint32(s.bytes, 0)
	}
	offset := len(s.bytes) + keyHeader
	header := (*[keyHeader]byte)(s.bytes[len(s.bytes):offset])
	binary.LittleEndian.PutUint64(header[:], uint64(count))
	binary.LittleEndian.PutUint32(header[keyHeader-lengthAt:], uint32(len(key)))
	s.bytes = scan.AppendBytes(s.bytes[:offset], key)
	e := entry{offset: uint32(offset), size: uint32(len(key))}
	e.digits = s.digits(e, 0)
	s.entries = append(s.entries, e)
	return e.offset
}

// addShort is add for keys that are still images.
func (s *store) addShort(slots []shortSlot) {
	stored, entries := s.bytes, s.entries
	for _, slot := range slots {
		size := slot.size()
		record := (*[shortRecordSize]byte)(stored[len(stored):cap(stored)])
		binary.LittleEndian.PutUint64(record[:], uint64(slot.count))
		binary.LittleEndian.PutUint32(record[keyHeader-lengthAt:], size)
		binary.LittleEndian.PutUint64(record[keyHeader:], slot.low)
		binary.LittleEndian.PutUint64(record[keyHeader+8:], slot.high)
		entries = append(entries, entry{toDigits(bits.ReverseBytes64(slot.low), size), uint32(len(stored) + keyHeader), size})
		stored = stored[:len(stored)+keyHeader+int(size)]
	}
	s.bytes, s.entries = stored, entries
}

func (s *store) key(e entry) []byte { return s.bytes[e.offset : e.offset+e.size] }

func (s *store) each(visit func(key []byte, count int64, payload []byte)) {
	for _, e := range s.entries {
		visit(s.key(e), s.count(e.offset), s.payload(e.offset))
	}
}

// keyAt returns the key, or the payload, at offset.
func (s *store) keyAt(offset uint32) []byte {
	return s.bytes[offset : offset+binary.LittleEndian.Uint32(s.bytes[offset-lengthAt:])]
}

func (s *store) count(offset uint32) int64 {
	return int64(binary.LittleEndian.Uint64(s.bytes[offset-countAt : offset]))
}

func (s *store) addCount(offset uint32, count int64) {
	binary.LittleEndian.PutUint64(s.bytes[offset-countAt:offset], uint64(s.count(offset)+count))
}

// payload returns the payload of the key at offset, or nil.
func (s *store) payload(offset uint32) []byte {
	if !s.payloads {
		return nil
	}
	if at := binary.LittleEndian.Uint32(s.bytes[offset-payloadAt : offset]); at != 0 {
		return s.keyAt(at)
	}
	return nil
}

// A payload is stored as its big-endian position and then its text.
type payload struct {
	position uint64
	text     []byte
}

// offerPayload gives the key at offset this payload, unless it has a smaller one.
func (s *store) offerPayload(offset uint32, p payload) {
	// Positions mostly rise, which saves the cache miss of a look at the one held.
	isLatest := p.position > s.lastPosition
	s.lastPosition = max(s.lastPosition, p.position)
	size := positionSize + len(p.text)
	if at := binary.LittleEndian.Uint32(s.bytes[offset-payloadAt:]); at != 0 {
		if isLatest {
			return
		}
		held := s.keyAt(at)
		if cmp.Or(cmp.Compare(binary.BigEndian.Uint64(held), p.position), bytes.Compare(held[positionSize:], p.text)) <= 0 {
			return
		}
		if size <= len(held) {
			binary.LittleEndian.PutUint32(s.bytes[at-lengthAt:], uint32(size))
			binary.BigEndian.PutUint64(held, p.position)
			copy(held[positionSize:], p.text)
			return
		}
	}
	s.bytes, s.hasTexts = binary.LittleEndian.AppendUint32(s.bytes, uint32(size)), s.hasTexts || size > positionSize
	binary.LittleEndian.PutUint32(s.bytes[offset-payloadAt:], uint32(len(s.bytes)))
	s.bytes = scan.AppendBytes(binary.BigEndian.AppendUint64(s.bytes, p.position), p.text)
}
