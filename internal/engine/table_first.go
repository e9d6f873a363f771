package engine

import (
	"slices"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// AddFirst is PutFirst with 1 for each of some records, whose keys lie in text. Their own texts
// are kept if withText is set.
func (t *Table) AddFirst(records *record.Batch, text []byte, keys []scan.Span, withText bool) {
	t.Settle()
	text = slices.Grow(text, shortKeySize)
	for first := 0; first < len(keys); first += batchSize {
		batch := batchOf{text: text, keys: keys[first:min(first+batchSize, len(keys))]}
		chosen := wholeBatch[:len(batch.keys)]
		// A record after all that are held cannot take the place of any.
		if records.Record(first).Position() > t.store.lastPosition {
			chosen = t.repeats.count(&batch)
		}
		batch.payloads = slices.Grow(t.pending.payloads, batchSize)[:len(batch.keys)]
		for _, i := range chosen {
			r := records.Record(first + int(i))
			batch.payloads[i] = payload{position: r.Position()}
			if withText {
				batch.payloads[i].text = r.Text()
			}
		}
		t.taken += len(batch.keys)
		held, searches := t.long.used, !t.appends
		t.insert(batch, chosen)
		const keysForEachNewOne = 8
		if searches && t.long.used-held < len(batch.keys)/keysForEachNewOne {
			t.repeats.expect(&batch, chosen, max(t.memory, t.fullMemory))
		}
		t.pending.payloads = batch.payloads[:0]
	}
}
