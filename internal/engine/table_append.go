package engine

// PutNew adds a key without a search, for keys that seldom come twice: those are only
// summed when the table is sorted. It is not for a table that takes payloads.
func (t *Table) PutNew(key []byte, count int64) {
	if size := keyHeader + len(key); !t.store.hasRoom(size) {
		t.makeRoom(1, size)
	}
	t.store.add(key, count)
}

func (t *Table) makeRoom(keys, size int) {
	if !t.store.fits(keys, size) {
		t.overflow()
	}
	t.store.reserve(keys, size)
}

// appendAll is insert without a search. The keys go straight into piles, if they can.
func (t *Table) appendAll(batch *batchOf, chosen []uint8) {
	if t.piler != nil && !t.piler.stopped {
		chosen = chosen[t.piler.add(batch, chosen):]
		// Only a search shows that a few keys have begun to repeat, so now and then the table fills again.
		const mostUnsearched = 1 << 19
		if t.taken >= mostUnsearched || t.piler.wantsLargerTable() {
			t.appends, t.taken = false, 0
		}
		if len(chosen) == 0 {
			return
		}
	}
	size := batch.payloadBytes(chosen)
	for _, i := range chosen {
		size += keyHeader + int(batch.keys[i].End-batch.keys[i].Start)
	}
	t.makeRoom(len(chosen), size)
	for _, i := range chosen {
		if offset := t.store.add(batch.keys[i].In(batch.text), batch.count(i)); t.store.payloads {
			t.store.offerPayload(offset, batch.payloads[i])
		}
	}
}
