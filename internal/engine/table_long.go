package engine

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"unsafe"

	"github.com/beamtally/beamtally/io/record/scan"
)

// longSlot points to a key in the store. No key is at offset zero.
type longSlot struct{ hash, offset uint32 }

const longSlotSize = int(unsafe.Sizeof(longSlot{}))

// longSlotsFor returns the fewest slots that may hold n keys.
func longSlotsFor(n int) int { return n*3/2 + 1 }

// longKeys is an open-addressed hash table of the keys that are too long for a
// shortSlot, or have a payload.
type longKeys struct {
	slots          []longSlot
	used, maxSlots int
}

// These are secret, so that nobody can choose keys that collide.
var (
	longSeed            = maphash.MakeSeed()
	firstSeed, lastSeed = newSeed(), newSeed()
)

// A medium key is covered by its first and its last 16 bytes. Those are hashed and compared without a call.
type half = [shortKeySize]byte

func isMedium(key []byte) bool { return uint(len(key)-shortKeySize) <= shortKeySize }

func ends(key []byte) (first, last *half) { return (*half)(key), (*half)(key[len(key)-shortKeySize:]) }

func wordsOf(h *half) (low, high uint64) {
	return binary.LittleEndian.Uint64(h[:]), binary.LittleEndian.Uint64(h[8:])
}

// hashAll stores the hash of each chosen key in order. The text has shortKeySize bytes of spare capacity.
func hashAll(text []byte, keys []scan.Span, chosen []uint8, hashes []uint32) {
	for n, i := range chosen {
		if key := keys[i].In(text); isMedium(key) {
			first, last := ends(key)
			mixed := firstSeed.mix(wordsOf(first)) + lastSeed.mix(wordsOf(last)) + uint64(len(key))
			hashes[n] = uint32(mixed * oddGoldenRatio >> 32)
		} else if len(key) < shortKeySize {
			hashes[n] = uint32(firstSeed.mix(image(unsafe.SliceData(text), keys[i])) * oddGoldenRatio >> 32)
		} else {
			hashes[n] = uint32(maphash.Bytes(longSeed, key))
		}
	}
}

// countKnown counts the first of the chosen keys, as long as they are in their home slots, and returns how many.
func (l *longKeys) countKnown(store *store, batch *batchOf, chosen []uint8, hashes []uint32) int {
	for n, i := range chosen {
		slot := l.slots[l.home(hashes[n])]
		if slot.hash != hashes[n] || slot.offset == 0 {
			return n
		}
		key, held := batch.keys[i].In(batch.text), store.keyAt(slot.offset)
		if isMedium(key) && len(held) == len(key) {
			first, last := ends(key)
			if heldFirst, heldLast := ends(held); *first != *heldFirst || *last != *heldLast {
				return n
			}
		} else if !bytes.Equal(held, key) {
			return n
		}
		store.addCount(slot.offset, batch.count(i))
	}
	return len(chosen)
}

func (l *longKeys) home(hash uint32) int { return int(uint64(hash) * uint64(len(l.slots)) >> 32) }

// insert adds the chosen keys, for which the store has room. Each step is taken
// for the whole batch, so that the memory it asks for has come by the next.
func (l *longKeys) insert(store *store, batch *batchOf, chosen []uint8) {
	need := l.used + len(chosen)
	if size := max(sparseSlotsFor(need, l.maxSlots), longSlotsFor(need)); size > len(l.slots) {
		l.resize(grownSize(size, l.maxSlots))
	}
	var hashes [batchSize]uint32
	text, keys := batch.text, batch.keys
	isCached := len(store.bytes) <= cachedBytes
	if isCached {
		hashAll(text, keys, chosen, hashes[:])
	}
	for at := 0; !isCached && at < len(chosen); at += prefetchBatch {
		var homes [prefetchBatch]uint32
		some := chosen[at:min(at+prefetchBatch, len(chosen))]
		hashAll(text, keys, some, hashes[at:])
		for n := range some {
			homes[n] = uint32(l.home(hashes[uint8(at+n)]) * longSlotSize)
		}
		prefetch(unsafe.Pointer(&l.slots[0]), homes[:len(some)], nearSlots*longSlotSize-1)
	}
	// The keys that will be compared are loaded a few places ahead.
	const ahead = 4 * prefetchBatch
	for at := 0; !isCached && at < min(ahead, len(chosen)); at += prefetchBatch {
		l.prefetchKeys(store, (*[prefetchBatch]uint32)(hashes[at:]))
	}
	for n := 0; n < len(chosen); n++ {
		if isCached && !store.payloads {
			if n += l.countKnown(store, batch, chosen[n:], hashes[n:]); n == len(chosen) {
				break
			}
		}
		i := chosen[n]
		if n%prefetchBatch == 0 && !isCached && n+ahead < len(chosen) {
			l.prefetchKeys(store, (*[prefetchBatch]uint32)(hashes[n+ahead:]))
		}
		key, hash := keys[i].In(text), hashes[uint8(n)]
		slot := l.find(store, key, hash)
		if slot.offset == 0 {
			*slot = longSlot{hash, store.add(key, batch.count(i))}
			l.used++
		} else {
			store.addCount(slot.offset, batch.count(i))
		}
		if store.payloads {
			store.offerPayload(slot.offset, batch.payloads[i])
		}
	}
}

// cachedBytes is about how much of a store stays in the cache with its slots.
const cachedBytes = 256 << 10

// nearSlots is how many slots from its home nearly every key is within. So many empty ones follow the last.
const nearSlots = 4

// prefetchKeys starts loading the keys that the slots near some homes point to.
func (l *longKeys) prefetchKeys(store *store, hashes *[prefetchBatch]uint32) {
	var offsets [prefetchBatch]uint32
	slots := l.slots[:cap(l.slots)]
	for i, hash := range hashes {
		near := (*[nearSlots]longSlot)(slots[l.home(hash):])
		offsets[i] = max(near[0].offsetIf(hash), near[1].offsetIf(hash), near[2].offsetIf(hash), near[3].offsetIf(hash), payloadAt) - payloadAt
	}
	prefetch(unsafe.Pointer(unsafe.SliceData(store.bytes)), offsets[:], cacheLine-1)
}

func (s longSlot) offsetIf(hash uint32) uint32 { return s.offset & -uint32(oneIf(s.hash == hash)) }

// find returns the slot that points to key, or the free one where it belongs. An
// equal hash never decides alone.
func (l *longKeys) find(store *store, key []byte, hash uint32) *longSlot {
	for at := l.home(hash); ; {
		slot := &l.slots[at]
		if slot.offset == 0 || slot.hash == hash && bytes.Equal(store.keyAt(slot.offset), key) {
			return slot
		}
		if at++; at == len(l.slots) {
			at = 0
		}
	}
}

func (l *longKeys) resize(size int) {
	old := l.slots
	l.slots = allocateTouched[longSlot](size + nearSlots)[:size]
	for _, slot := range old {
		if slot.offset == 0 {
			continue
		}
		at := l.home(slot.hash)
		for l.slots[at].offset != 0 {
			if at++; at == size {
				at = 0
			}
		}
		l.slots[at] = slot
	}
	release(old)
}

func (l *longKeys) clear() {
	if l.used > 0 {
		clear(l.slots)
		l.used = 0
	}
}
