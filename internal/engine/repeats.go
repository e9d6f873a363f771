package engine

import (
	"encoding/binary"

	"github.com/beamtally/beamtally/io/record/scan"
)

// Keys with payloads are all among a table's long keys. repeats counts how often the short ones of those come
// again, which is several times as fast. Its zero value is ready.
type repeats struct {
	// keys is made on first use.
	keys *shortKeys
	// resting is how many batches to pass by, since the last had few of those keys.
	resting int
	missed  [batchSize]uint8
}

// count counts the keys of a batch that it expects, and returns the others.
func (r *repeats) count(batch *batchOf) []uint8 {
	if r.resting > 0 || r.keys == nil || r.keys.used == 0 {
		r.resting = max(r.resting-1, 0)
		return wholeBatch[:len(batch.keys)]
	}
	r.keys.locate(batch.text, batch.keys)
	misses := r.keys.countKnown(len(batch.keys), &r.missed)
	if 2*misses > len(batch.keys) {
		r.resting = 32
	}
	return r.missed[:misses]
}

var noCounts [batchSize]int64

// expect takes those of the chosen keys that are short, while there is room. They must be among the long keys.
func (r *repeats) expect(batch *batchOf, chosen []uint8, tableMemory int64) {
	if r.keys == nil {
		const share = 16
		r.keys = &shortKeys{seed: newSeed(), slots: make([]shortSlot, 1), maxSlots: int(min(tableMemory/share/int64(shortSlotSize), cachedSlots))}
	}
	// In a fuller table, too few keys would be in their home slots.
	if 3*(r.keys.used+len(chosen)) > r.keys.maxSlots {
		return
	}
	var short [batchSize]uint8
	n := 0
	for _, i := range chosen {
		short[uint8(n)] = i
		n += oneIf(batch.keys[i].End-batch.keys[i].Start < shortKeySize)
	}
	if n > 0 {
		r.keys.locate(batch.text, batch.keys)
		r.keys.insert(&batchOf{counts: noCounts[:]}, short[:n])
	}
}

// moveTo adds the counts to those in the store, and forgets the keys.
func (r *repeats) moveTo(store *store, long *longKeys) {
	if r.keys == nil || r.keys.used == 0 {
		return
	}
	var text [batchSize * shortKeySize]byte
	var keys [batchSize]scan.Span
	var hashes [batchSize]uint32
	r.keys.eachUsed(func(slots []shortSlot) {
		for i, slot := range slots {
			start := uint32(i * shortKeySize)
			binary.LittleEndian.PutUint64(text[start:], slot.low)
			binary.LittleEndian.PutUint64(text[start+8:], slot.high)
			keys[i] = scan.Span{Start: start, End: start + slot.size()}
		}
		hashAll(text[:], keys[:], wholeBatch[:len(slots)], hashes[:])
		for i, slot := range slots {
			store.addCount(long.find(store, keys[i].In(text[:]), hashes[i]).offset, slot.count)
		}
	})
	r.keys.used = 0
}
