package engine

import (
	"encoding/binary"
	"slices"

	"github.com/beamtally/beamtally/io/record/scan"
)

// batchSize is how many keys are looked up together, so that their cache misses
// overlap. A key's place in its batch fits a byte.
const batchSize = 256

// A Table counts keys for one goroutine, and empties itself when it is full. An
// error in doing so is kept, and later keys are dropped.
type Table struct {
	short   shortKeys
	long    longKeys
	store   store
	repeats repeats
	// drain takes the keys out of the store.
	drain func(*store) error
	// next is the table that drain fills, if any.
	next *Table
	err  error
	// memory is the most that the table may take.
	memory int64
	// piler, if set, takes keys in place of drain, until it stops. The table is small at first, and may grow to fullMemory.
	piler      *piler
	fullMemory int64
	// allLong is set if the last batch had no short key, as the next may not.
	allLong bool
	// mayAppend is set if drain sums equal keys. appends is then set while keys repeat so seldom that
	// a search costs more than it saves. taken counts the keys since the table was last empty.
	mayAppend, appends bool
	taken              int

	// pending holds the keys of Put and PutFirst until there is a batch.
	pending struct {
		text     []byte
		keys     []scan.Span
		payloads []payload
		counts   []int64
	}
}

func newTable(memory int64, drain func(*store) error) *Table {
	t := &Table{drain: drain, memory: min(memory, maxTableMemory)}
	t.short.seed = newSeed()
	t.share(firstShares)
	return t
}

// NewPassingTable returns a table that makes no runs. When it is full or flushed, it gives each key to pass, in no order.
func NewPassingTable(memory int64, pass func(key []byte, count int64, payload []byte)) *Table {
	return newTable(memory, func(s *store) error {
		s.each(pass)
		return nil
	})
}

// Add counts each of the keys in text once.
func (t *Table) Add(text []byte, keys []scan.Span) {
	text = slices.Grow(text, shortKeySize) // which the callers' spare capacity makes free
	var missed [batchSize]uint8
	for batch := range slices.Chunk(keys, batchSize) {
		t.taken += len(batch)
		if t.allLong || t.appends {
			t.insert(batchOf{text: text, keys: batch}, wholeBatch[:len(batch)])
			continue
		}
		t.short.locate(text, batch)
		if n := t.short.countKnown(len(batch), &missed); n > 0 {
			t.insert(batchOf{text: text, keys: batch, located: true}, missed[:n])
		}
	}
}

// Put adds count to one key.
func (t *Table) Put(key []byte, count int64) {
	p := &t.pending
	p.keys, p.counts = append(p.keys, t.hold(key)), append(p.counts, count)
	t.settleIfFull()
}

// PutFirst adds count to a key, with a payload of position and text. Of a key's
// payloads the smallest is kept. text is not copied, so it must stay as it is until
// the next Settle. A table takes either only this or never this.
func (t *Table) PutFirst(key []byte, count int64, position uint64, text []byte) {
	p := &t.pending
	p.keys, p.counts = append(p.keys, t.hold(key)), append(p.counts, count)
	p.payloads = append(p.payloads, payload{position, text})
	t.settleIfFull()
}

// PutRecord is PutFirst for a payload as [Records] has it, or Put if that is empty.
func (t *Table) PutRecord(key []byte, count int64, payload []byte) {
	if len(payload) == 0 {
		t.Put(key, count)
	} else {
		t.PutFirst(key, count, binary.BigEndian.Uint64(payload), payload[positionSize:])
	}
}

// Exclude hides a key from the end of any merge, whatever else is added for it. It is for a table that
// takes PutFirst, whose payloads must then not be both at position 0 and without text.
func (t *Table) Exclude(key []byte) { t.PutFirst(key, 0, 0, nil) }

func (t *Table) hold(key []byte) scan.Span {
	start := len(t.pending.text)
	t.pending.text = scan.AppendBytes(t.pending.text, key)
	return scan.Span{Start: uint32(start), End: uint32(len(t.pending.text))}
}

func (t *Table) settleIfFull() {
	const maxPendingBytes = 64 << 10
	if len(t.pending.keys) == batchSize || len(t.pending.text) >= maxPendingBytes {
		t.Settle()
	}
}

var wholeBatch = func() (all [batchSize]uint8) {
	for i := range all {
		all[i] = uint8(i)
	}
	return all
}()

// Settle takes in the keys that are waiting for a batch to fill.
func (t *Table) Settle() {
	p := &t.pending
	if len(p.keys) == 0 {
		return
	}
	t.taken += len(p.keys)
	p.text = slices.Grow(p.text, shortKeySize)
	t.insert(batchOf{text: p.text, keys: p.keys, counts: p.counts, payloads: p.payloads}, wholeBatch[:len(p.keys)])
	p.text, p.keys, p.counts, p.payloads = p.text[:0], p.keys[:0], p.counts[:0], p.payloads[:0]
}

// batchOf is keys with their counts, or else 1 each, and perhaps their payloads.
// Its text has shortKeySize bytes of spare capacity.
type batchOf struct {
	text     []byte
	keys     []scan.Span
	counts   []int64
	payloads []payload
	// located is set once the short keys have their images.
	located bool
}

func (b *batchOf) count(i uint8) int64 {
	if int(i) < len(b.counts) {
		return b.counts[i]
	}
	return 1
}

func (b *batchOf) payloadBytes(chosen []uint8) (size int) {
	if len(b.payloads) == 0 {
		return 0
	}
	for _, i := range chosen {
		size += payloadOverhead + len(b.payloads[i].text)
	}
	return size
}

// insert adds the chosen keys of a batch, whether they are new or not.
func (t *Table) insert(batch batchOf, chosen []uint8) {
	t.store.payloads = len(batch.payloads) > 0
	if t.appends {
		t.appendAll(&batch, chosen)
		return
	}
	var short, long [batchSize]uint8
	shorts, longs, longBytes := 0, 0, batch.payloadBytes(chosen)
	longFrom := shortKeySize * oneIf(!t.store.payloads)
	for _, i := range chosen {
		size := int(batch.keys[i].End - batch.keys[i].Start)
		isLong := oneIf(size >= longFrom)
		short[uint8(shorts)], long[uint8(longs)] = i, i
		shorts, longs, longBytes = shorts+1-isLong, longs+isLong, longBytes+(keyHeader+size)&-isLong
	}
	// Short keys move to the store when the table is drained, so it keeps room.
	shortKeys := t.short.used + shorts
	if shortSlotsFor(shortKeys) > t.short.maxSlots || longSlotsFor(t.long.used+longs) > t.long.maxSlots ||
		!t.store.fits(shortKeys+longs, shortKeys*shortRecordSize+longBytes) {
		t.overflow()
	}
	t.allLong = longs == len(batch.keys)
	if shorts > 0 {
		if !batch.located {
			t.short.locate(batch.text, batch.keys)
		}
		t.short.insert(&batch, short[:shorts])
	}
	if longs > 0 {
		t.store.reserve(longs, longBytes)
		t.long.insert(&t.store, &batch, long[:longs])
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (t *Table) emptySlots() {
	t.repeats.moveTo(&t.store, &t.long)
	t.short.moveTo(&t.store)
	t.long.clear()
}

// emptyStore gives the keys to the piler, if it may, and the rest to drain.
func (t *Table) emptyStore(mayPile bool) {
	distinct := len(t.store.entries)
	if mayPile && t.piler != nil {
		t.piler.drain(&t.store)
	}
	if t.err == nil && len(t.store.entries) > 0 {
		t.err = t.drain(&t.store)
	}
	distinct -= t.store.repeated
	t.appends = t.mayAppend && distinct > batchSize && distinct > t.taken*3/4
	if t.store.payloads && (t.piler == nil || t.piler.stopped) { // to store and sort a repeated key's payloads costs more than the search
		t.appends = false
	}
	t.store.clear()
	t.taken = 0
}

// Err returns the error that has stopped the table, if any.
func (t *Table) Err() error { return t.err }

// Flush hands over all that the table holds. The table can be used again.
func (t *Table) Flush() error {
	t.Settle()
	// Each step's memory serves the next. A small table is kept for its next use.
	const small = 1 << 16
	t.emptySlots()
	t.shrinkSlots(small, small)
	t.repeats = repeats{}
	t.emptyStore(t.piler != nil && t.piler.piled > 0) // a table that has never been full is quickly sorted
	if t.piler != nil {
		t.piler.close()
	}
	t.shrinkStore(small, small)
	if t.err == nil && t.next != nil {
		t.err = t.next.Flush()
	}
	return t.err
}
