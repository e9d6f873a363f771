package engine

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/beamtally/beamtally/internal/text/columns"
)

// digitBytes is how many bytes of a key are compared at once. The eighth byte of
// an entry's digits tells how many of the seven exist, or is 8 if more follow. So
// digits order as keys do, and two keys with equal digits both go on.
const digitBytes = 7

const (
	// maxSmallSort is the most entries that sortSmall can take.
	maxSmallSort = 64
	// cachedSort is how many entries stay in the second-level cache with their keys.
	cachedSort = 2048
)

func toDigits(bigEndian uint64, left uint32) uint64 {
	kept := uint64(min(left, digitBytes))
	return bigEndian&^(math.MaxUint64>>(8*kept&63)) | uint64(min(left, digitBytes+1))
}

// digits returns the digits of e from depth on, which must be within its key.
func (s *store) digits(e entry, depth uint32) uint64 {
	// In bounds because of the store's spare capacity.
	raw := (*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s.bytes)), e.offset+depth))
	return toDigits(binary.BigEndian.Uint64(raw[:]), e.size-depth)
}

// sortByPart orders the entries by part and then key, and returns each part's.
func (s *store) sortByPart(parts, group int) [][]entry {
	s.spare = withRoom(s.spare[:0], len(s.entries), s.maxKeys)[:len(s.entries)]
	if parts == 1 {
		s.sort(s.entries, s.spare, 0, false)
		return [][]entry{s.entries}
	}
	sizes := make([]int, parts)
	for i, e := range s.entries {
		e.digits = uint64(partOf(leading(s.key(e), group), parts))
		sizes[e.digits]++
		s.spare[i] = e
	}
	byPart := make([][]entry, parts)
	rest := s.entries
	for part, size := range sizes {
		byPart[part], rest = rest[:0], rest[size:]
	}
	for _, e := range s.spare {
		byPart[e.digits] = append(byPart[e.digits], entry{s.digits(e, 0), e.offset, e.size})
	}
	for _, entries := range byPart {
		s.sort(entries, s.spare[:len(entries)], 0, false)
	}
	return byPart
}

func leading(key []byte, group int) []byte {
	if group == 0 {
		return key
	}
	return columns.Leading(key, group)
}

// partOf is Hadoop's HashPartitioner on a Text key, whose bytes are signed.
func partOf(key []byte, parts int) uint32 {
	hash := int32(1)
	for ; len(key) >= 4; key = key[4:] {
		hash = hash*(31*31*31*31) + int32(int8(key[0]))*(31*31*31) + int32(int8(key[1]))*(31*31) +
			int32(int8(key[2]))*31 + int32(int8(key[3]))
	}
	for _, b := range key {
		hash = hash*31 + int32(int8(b))
	}
	return uint32(hash&0x7fffffff) % uint32(parts)
}

// sort is a most-significant-digit radix sort of keys that agree before
// depth. Each pass moves the entries between two buffers of one size, and the
// result ends up in other if intoOther is set.
func (s *store) sort(entries, other []entry, depth uint32, intoOther bool) {
	if len(entries) <= smallSortSize() {
		s.sortSmall(entries, other, depth, intoOther)
		return
	}
	differing := differingBits(entries)
	if differing == 0 {
		depth, differing = s.descend(entries, depth)
	}
	if differing == 0 {
		s.fold(entries)
		copy(other, entries)
		return
	}

	// The pass takes the eight bits from the highest that differs.
	shift := uint(max(bits.Len64(differing)-8, 0))
	var ends [256]uint32
	start := uint32(0)
	for _, end := range distribute(entries, other, shift, &ends) {
		// Ties need more of each key. Loading them all at once, as soon as they will
		// stay in the cache, saves waiting for one after another.
		if len(entries) > cachedSort && end-start <= cachedSort {
			s.prefetchFrom(other[start:end], depth+digitBytes)
		}
		if end-start > 1 {
			s.sort(other[start:end], entries[start:end], depth, !intoOther)
		} else {
			entries[start] = other[start]
		}
		start = end
	}
}

// fold gives the first of some equal keys their sum and their least payload, and blanks out the others.
func (s *store) fold(equal []entry) {
	for _, e := range equal[1:] {
		s.addCount(equal[0].offset, s.count(e.offset))
		if s.payloads && bytes.Compare(s.payload(e.offset), s.payload(equal[0].offset)) < 0 {
			copy(s.bytes[equal[0].offset-payloadAt:], s.bytes[e.offset-payloadAt:e.offset-countAt])
		}
	}
	clear(equal[1:])
	s.folded += len(equal) - 1
}

// prefetchFrom starts loading those keys that go on beyond depth.
func (s *store) prefetchFrom(entries []entry, depth uint32) {
	var offsets [batchSize]uint32
	for batch := range slices.Chunk(entries, batchSize) {
		n := 0
		for _, e := range batch {
			offsets[uint8(n)] = e.offset + depth
			n += oneIf(e.size > depth)
		}
		prefetch(unsafe.Pointer(unsafe.SliceData(s.bytes)), offsets[:n], overcopy-1)
	}
}

// descend moves entries whose digits are all equal on to a depth at which they differ.
// If there is none, no bits differ.
func (s *store) descend(entries []entry, depth uint32) (deeper uint32, differing uint64) {
	if byte(entries[0].digits) <= digitBytes {
		return depth, 0
	}
	deeper = depth + digitBytes
	differing = s.reload(entries, deeper)
	if differing != 0 || byte(entries[0].digits) <= digitBytes {
		return deeper, differing
	}
	shared := s.key(entries[0])[deeper:]
	for _, e := range entries[1:] {
		shared = shared[:commonPrefix(shared, s.key(e)[deeper:])]
	}
	deeper += uint32(len(shared))
	return deeper, s.reload(entries, deeper)
}

// reload moves the entries' digits on to depth, and returns the bits that differ.
func (s *store) reload(entries []entry, depth uint32) (differing uint64) {
	first := s.digits(entries[0], depth)
	for i := range entries {
		entries[i].digits = s.digits(entries[i], depth)
		differing |= entries[i].digits ^ first
	}
	return differing
}

// sortSmall places each entry by counting the smaller ones, which takes no branch.
func (s *store) sortSmall(entries, other []entry, depth uint32, intoOther bool) {
	var ranks [maxSmallSort]uint8
	rank(entries, &ranks)
	// ties[i] is how many entries with equal digits belong at i.
	var ties [maxSmallSort]uint8
	var tied uint64
	for i, e := range entries {
		smaller := ranks[i] % maxSmallSort
		earlier := ties[smaller]
		other[smaller+earlier] = e
		ties[smaller] = earlier + 1
		tied |= uint64(oneIf(earlier > 0)) << smaller
	}
	if !intoOther {
		copy(entries, other)
		entries, other = other, entries
	}
	for ; tied != 0; tied &= tied - 1 {
		start := bits.TrailingZeros64(tied)
		end := start + int(ties[start])
		if deeper, differing := s.descend(other[start:end], depth); differing != 0 {
			s.sortSmall(other[start:end], entries[start:end], deeper, false)
		} else {
			s.fold(other[start:end])
		}
	}
}

// portableSmallSort is the size up to which rankPortable beats a radix pass.
const portableSmallSort = 16

// rankPortable counts, for each entry, those with smaller digits.
func rankPortable(entries []entry, ranks *[maxSmallSort]uint8) {
	for i, e := range entries {
		var smaller uint64
		for j := range entries {
			_, borrow := bits.Sub64(entries[j].digits, e.digits, 0)
			smaller += borrow
		}
		ranks[i] = uint8(smaller)
	}
}
