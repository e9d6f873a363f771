package engine

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"github.com/beamtally/beamtally/io/record/scan"
)

// shortKeySize is the size of a short key's image: the key, zeros, and in the last
// byte its length plus one. So two keys are equal exactly if their images are,
// and no image is all zeros.
const shortKeySize = 16

type shortSlot struct {
	low, high uint64
	count     int64
}

func (s shortSlot) size() uint32 { return uint32(s.high>>56) - 1 }

const shortSlotSize = int(unsafe.Sizeof(shortSlot{}))

// shortKeys is an open-addressed hash table of the keys that fit in a slot.
type shortKeys struct {
	slots          []shortSlot
	used, maxSlots int
	seed           seed
	images         [batchSize]probe
	homes          [batchSize]uint32
}

type imageMask struct{ low, high, length, _ uint64 }

// atMost is min without a branch, which the compiler would use for an index.
func atMost(n, limit uint32) uintptr {
	over := int64(n) - int64(limit)
	return uintptr(int64(limit) + over&(over>>63))
}

// imageMasks turns 16 bytes of text into an image, for each length of key. All
// long keys share the last image, which no slot ever holds.
var imageMasks = func() (masks [shortKeySize + 1]imageMask) {
	for size := range masks {
		if size < shortKeySize {
			masks[size].low = 1<<(8*size) - 1
			masks[size].high = 1<<(8*max(size-8, 0)) - 1
		}
		masks[size].length = uint64(size+1) << 56
	}
	return masks
}()

// image reads 16 bytes at key.Start, which must be within the capacity of text.
func image(text *byte, key scan.Span) (low, high uint64) {
	raw := (*[shortKeySize]byte)(unsafe.Add(unsafe.Pointer(text), key.Start))
	mask := (*imageMask)(unsafe.Add(unsafe.Pointer(&imageMasks), atMost(key.End-key.Start, shortKeySize)*unsafe.Sizeof(imageMask{})))
	return binary.LittleEndian.Uint64(raw[:]) & mask.low, binary.LittleEndian.Uint64(raw[8:])&mask.high | mask.length
}

// A seed is secret, so that nobody can choose keys that collide. Each table has its
// own, because one table's keys in the order of its slots would pile up in another.
type seed struct{ low, high uint64 }

const oddGoldenRatio = 0x9e3779b97f4a7c15

func newSeed() seed { return seed{rand.Uint64(), rand.Uint64()} }

func (s seed) mix(low, high uint64) uint64 {
	upper, lower := bits.Mul64(low^s.low, high^s.high)
	return upper ^ lower
}

// home returns the first slot to try, which is below slots.
func (s seed) home(low, high uint64, slots int) int {
	return int(s.mix(low, high) * oddGoldenRatio >> 32 * uint64(slots) >> 32)
}

// probe is where a key's search starts, and for what.
type probe struct{ low, high uint64 }

// locate works out the image and home of each key, and starts loading its slot.
func (s *shortKeys) locate(text []byte, keys []scan.Span) {
	if len(keys) > batchSize || !locate(text, keys, s.slots, s.seed, &s.images, &s.homes) {
		panic("engine: keys lie outside their text or their batch")
	}
}

// locatePortable reports whether all keys start within text.
func locatePortable(text []byte, keys []scan.Span, slots []shortSlot, secret seed, images *[batchSize]probe, homes *[batchSize]uint32) bool {
	_, _ = images[0], homes[0]
	for i, key := range keys {
		if int(key.Start) > len(text) {
			return false
		}
		low, high := image(unsafe.SliceData(text), key)
		images[uint8(i)] = probe{low, high}
		homes[uint8(i)] = uint32(secret.home(low, high, len(slots)) * shortSlotSize)
	}
	prefetch(unsafe.Pointer(&slots[0]), homes[:len(keys)], shortSlotSize-1)
	return true
}

// countKnown counts those of n located keys that are in their home slots, and lists
// the rest. It has no branch that depends on a key.
func (s *shortKeys) countKnown(n int, missed *[batchSize]uint8) (misses int) {
	slots := unsafe.Pointer(&s.slots[0])
	var miss [batchSize]uint8
	for i, home := range s.homes[:n] {
		slot, want := (*shortSlot)(unsafe.Add(slots, home)), &s.images[i]
		hit := oneIf((slot.low^want.low)|(slot.high^want.high) == 0)
		slot.count += int64(hit)
		miss[i] = uint8(hit ^ 1)
	}
	for i, m := range miss[:n] {
		missed[uint8(misses)] = uint8(i)
		misses += int(m)
	}
	return misses
}

// shortSlotsFor returns the fewest slots that may hold n keys.
func shortSlotsFor(n int) int { return n*8/5 + 1 }

// cachedSlots is about how many slots stay in the cache.
const cachedSlots = 1 << 17

// sparseSlotsFor returns how many slots n keys should have while that fits in the
// cache. Nearly every key is then in its home slot.
func sparseSlotsFor(n, limit int) int {
	return min(n*8, cachedSlots, limit)
}

// insert adds the chosen keys, which have been located.
func (s *shortKeys) insert(batch *batchOf, chosen []uint8) {
	need := s.used + len(chosen)
	if size := max(sparseSlotsFor(need, s.maxSlots), shortSlotsFor(need)); size > len(s.slots) {
		// Slots are touched whether they are used or not, so large steps are halved.
		grown := grownSize(size, s.maxSlots)
		if grown*shortSlotSize > 8*hugePage && size <= grown/2 {
			grown /= 2
		}
		s.resize(grown)
	}
	slots, used := s.slots, s.used
	var onward [batchSize]uint32
	loaded := len(chosen)
	if len(slots) > cachedSlots { // these searches go on beyond the slot that was loaded
		for n, i := range chosen {
			onward[n] = min(s.homes[i]+uint32(shortSlotSize), uint32(len(slots)*shortSlotSize-2*cacheLine))
		}
		loaded = 0
	}
	for n, i := range chosen {
		if upTo := min(n+4*prefetchBatch, len(chosen)); n%prefetchBatch == 0 && loaded < upTo {
			prefetch(unsafe.Pointer(&slots[0]), onward[loaded:upTo], cacheLine)
			loaded = upTo
		}
		low, high := s.images[i].low, s.images[i].high
		slot := find(slots, low, high, s.seed.home(low, high, len(slots)))
		used += oneIf(slot.high == 0)
		slot.low, slot.high, slot.count = low, high, slot.count+batch.count(i)
	}
	s.used = used
}

// find returns the slot that holds an image, or the free one where it belongs.
func find(slots []shortSlot, low, high uint64, at int) *shortSlot {
	for {
		slot := &slots[at]
		if min((slot.low^low)|(slot.high^high), slot.high) == 0 {
			return slot
		}
		if at++; at == len(slots) {
			at = 0
		}
	}
}

// eachUsed hands over the used slots in batches, gathered without a branch, and
// clears them.
func (s *shortKeys) eachUsed(visit func([]shortSlot)) {
	var used [batchSize]shortSlot
	for rest := s.slots; len(rest) > 0; {
		some := rest[:min(len(rest), batchSize)]
		rest = rest[len(some):]
		n := 0
		for i := range some {
			used[uint8(n)] = some[i]
			n += oneIf(some[i].high != 0)
		}
		clear(some)
		visit(used[:n])
	}
}

func (s *shortKeys) resize(size int) {
	slots := allocateTouched[shortSlot](size)
	s.eachUsed(func(used []shortSlot) {
		for _, slot := range used {
			*find(slots, slot.low, slot.high, s.seed.home(slot.low, slot.high, size)) = slot
		}
	})
	release(s.slots)
	s.slots = slots
}

func (s *shortKeys) moveTo(store *store) {
	if s.used == 0 {
		return
	}
	store.reserve(s.used, s.used*shortRecordSize)
	s.eachUsed(store.addShort)
	s.used = 0
}
