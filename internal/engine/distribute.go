package engine

import (
	"math"
	"math/bits"
)

// differingBits returns the bits in which the entries' digits are not all alike.
func differingBits(entries []entry) uint64 {
	inAny, inAll := uint64(0), uint64(math.MaxUint64)
	for i := range entries {
		inAny, inAll = inAny|entries[i].digits, inAll&entries[i].digits
	}
	return inAny ^ inAll
}

// distribute is one pass of the radix sort. It moves the entries into buckets by
// the eight bits of their digits from shift on, and returns where each bucket that
// has any ends, in the memory of ends.
func distribute(from, to []entry, shift uint, ends *[256]uint32) []uint32 {
	var b buckets
	n, start := 0, uint32(0)
	for word, set := range b.count(from, shift) {
		for ; set != 0; set &= set - 1 {
			bucket := uint8(word*64 + bits.TrailingZeros64(set))
			end := start + b.front[bucket] + b.back[bucket]
			b.front[bucket], b.back[bucket] = start, end-1
			ends[uint8(n)], n, start = end, n+1, end
		}
	}
	b.fill(from, to, shift)
	return ends[:n]
}

// buckets has two counters for each bucket. Text puts most entries in a few buckets,
// where each change of a single counter would wait for the one before.
type buckets struct{ front, back [256]uint32 }

// count makes the two counters of each bucket add up to its size, and returns a
// bit for each bucket that is not empty.
func (b *buckets) count(entries []entry, shift uint) (used [256 / 64]uint64) {
	shift &= 63
	if len(entries) < len(b.front) {
		for i := range entries {
			bucket := uint8(entries[i].digits >> shift)
			b.front[bucket]++
			used[bucket/64] |= 1 << (bucket % 64)
		}
		return used
	}
	first, second := entries[:len(entries)/2], entries[len(entries)/2:]
	for i := range first {
		b.front[uint8(first[i].digits>>shift)]++
		b.back[uint8(second[i].digits>>shift)]++
	}
	b.back[uint8(second[len(second)-1].digits>>shift)] += uint32(len(entries) % 2)
	for word := range used {
		var set uint64
		for bucket := word*64 + 63; bucket >= word*64; bucket-- {
			set = set*2 + uint64(oneIf(b.front[uint8(bucket)]|b.back[uint8(bucket)] != 0))
		}
		used[word] = set
	}
	return used
}

// fill fills each bucket from both ends, at which its counters stand.
func (b *buckets) fill(from, to []entry, shift uint) {
	shift &= 63
	for ; len(from) >= 2; from = from[2:] {
		first, second := uint8(from[0].digits>>shift), uint8(from[1].digits>>shift)
		front, back := b.front[first], b.back[second]
		b.front[first], b.back[second] = front+1, back-1
		to[front], to[back] = from[0], from[1]
	}
	for _, last := range from {
		to[b.front[uint8(last.digits>>shift)]] = last
	}
}
