package engine

import (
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

// repeatDigits are those of no key. They mark a sorted entry that equals the one before.
const repeatDigits = math.MaxUint64

// maxSmallSort is the most entries that sortSmall can take.
const maxSmallSort = 64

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

// byPart returns the entries of each part, ready to be sorted.
func (s *store) byPart(parts, group int) [][]entry {
	s.spare = withRoom(s.spare[:0], len(s.entries), s.maxKeys)[:len(s.entries)]
	wasSorted := s.wasSorted
	s.wasSorted, s.repeated = true, 0
	if parts == 1 {
		if wasSorted {
			s.reload(s.entries, 0)
		}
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

// sortGroups is sort, down to groups whose keys fit in the cache. It visits each group in order, which
// is valid with its keys until the next. The keys stay as they are, and both entries and other end
// up with each of them once, so that a write that has failed can sort them again.
func (s *store) sortGroups(entries, other []entry, depth uint32, visit func(group []entry)) {
	if n := len(entries); n <= maxGroup {
		copy(other, entries)
		s.group = slices.Grow(s.group[:0], 2*n)[:2*n]
		group := s.group[:copy(s.group, entries)]
		s.gather(group)
		s.sort(group, s.group[n:], depth, false)
		visit(group)
		return
	}
	var memory [256]uint32
	depth, ends := s.split(entries, other, depth, &memory)
	if len(ends) == 0 {
		visit(entries)
	}
	start := uint32(0)
	for _, end := range ends {
		s.sortGroups(other[start:end], entries[start:end], depth, visit)
		start = end
	}
}

// sort is a most-significant-digit radix sort of keys that agree before
// depth. Each pass moves the entries between two buffers of one size, and the
// result ends up in other if intoOther is set.
func (s *store) sort(entries, other []entry, depth uint32, intoOther bool) {
	if len(entries) <= smallSortSize() {
		s.sortSmall(entries, other, depth, intoOther)
		return
	}
	var memory [256]uint32
	depth, ends := s.split(entries, other, depth, &memory)
	start := uint32(0)
	for _, end := range ends {
		if end-start > 1 {
			s.sort(other[start:end], entries[start:end], depth, !intoOther)
		} else {
			entries[start] = other[start]
		}
		start = end
	}
}

// split moves the entries into buckets in other, by the eight bits from the highest that differs. It returns the
// depth of their digits, and where each bucket ends. If all keys are equal, both slices have them, marked, and there is no bucket.
func (s *store) split(entries, other []entry, depth uint32, memory *[256]uint32) (_ uint32, ends []uint32) {
	differing := differingBits(entries)
	if differing == 0 {
		depth, differing = s.descend(entries, depth)
	}
	if differing == 0 {
		s.markRepeats(entries)
		copy(other, entries)
		return depth, nil
	}
	return depth, distribute(entries, other, uint(max(bits.Len64(differing)-8, 0)), memory)
}

// markRepeats marks all but the first of some equal keys.
func (s *store) markRepeats(equal []entry) {
	for i := range equal[1:] {
		equal[i+1].digits = repeatDigits
	}
	s.repeated += len(equal) - 1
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
			s.markRepeats(other[start:end])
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
