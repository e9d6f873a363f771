package engine

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/beamtally/beamtally/io/record/scan"
)

// canSumPiles reports whether sumPiles may take the place of a merge.
func (r Runs) canSumPiles() bool {
	var sizes [pileBuckets]int64
	for _, run := range r.List {
		if !run.isPile() || run.Pile.Hasher != thisHasher {
			return false
		}
		for bucket, pages := range run.Pile.Pages {
			for _, page := range pages {
				sizes[bucket] += int64(page.End - page.Start)
			}
		}
	}
	// A bucket's table takes at most so many times the size of its records. Beyond the largest, a hash has too few bits left.
	const expansion, largest = 16, 16 << 20
	return slices.Max(sizes[:]) <= min(r.Config.working()/int64(r.Config.Workers())/expansion, largest)
}

// sumPiles gives the renderers each key once. They have no output. Any keys below merge.SerialBelow come first
// and in order, and the others in none.
func (r Runs) sumPiles(ctx context.Context, merge Merge) (first Totals, err error) {
	var from string
	render := merge.NewRenderer()
	if slices.ContainsFunc(r.List, func(run Run) bool { return run.mayHaveBelow(merge.SerialBelow) }) {
		from = merge.SerialBelow
		low, serial := r, merge
		serial.Serial, serial.NewRenderer = true, func() Renderer { return render }
		if low.List, err = sortPiles(ctx, r.Config, r.List, from); err == nil {
			first, err = low.Merge(ctx, serial)
		}
		if err != nil {
			return Totals{}, err
		}
	}
	rest, err := r.sumBuckets(ctx, merge, render, from)
	return Totals{first.Distinct + rest.Distinct, first.Counted + rest.Counted}, err
}

// sumBuckets leaves out the keys below from. It makes the renderers beside the first.
func (r Runs) sumBuckets(ctx context.Context, merge Merge, first Renderer, from string) (Totals, error) {
	workers := r.Config.Workers()
	if merge.Serial {
		workers = 1
	}
	renderers := make(chan Renderer, workers)
	renderers <- first
	for range workers - 1 {
		renderers <- merge.NewRenderer()
	}
	var distinct, counted atomic.Int64
	err := shareBuckets(ctx, workers, func(buckets iter.Seq[int]) error {
		render, sum := <-renderers, &bucketSum{piles: r.List, from: from, slots: make([]longSlot, firstSumSlots)}
		sum.records = Records{minCount: merge.MinCount, bucket: sum}
		for bucket := range buckets {
			sum.load(bucket)
			if err := render(&sum.records, nil); err != nil {
				return err
			}
		}
		distinct.Add(sum.records.totals.Distinct)
		counted.Add(sum.records.totals.Counted)
		return nil
	})
	return Totals{distinct.Load(), counted.Load()}, err
}

// firstSumSlots is a power of two that is large beside a batch.
const firstSumSlots = 4 * batchSize

// A bucketSum is a hash table for one bucket of some piles. Its keys stay where they are in those.
type bucketSum struct {
	_     cpu.CacheLinePad
	piles []Run
	// from is the least key that is wanted.
	from string
	// The offset of a slot is one more than an index in summed.
	slots  []longSlot
	summed []summedKey
	// seen is how many of those the records have gone through.
	seen    int
	records Records
	_       cpu.CacheLinePad
}

// A summedKey points to that record of a key which has the least payload.
type summedKey struct {
	pile, offset uint32
	count        int64
}

func (b *bucketSum) load(bucket int) {
	clear(b.slots)
	b.summed, b.seen = b.summed[:0], 0
	for i := range b.piles {
		data, pages := b.piles[i].Data, b.piles[i].Pile.Pages[bucket]
		for n, page := range pages {
			prefetchPage(data, pages[min(n+1, len(pages)-1)])
			for offset := page.Start; offset < page.End; {
				offset = b.addSome(uint32(i), data[:page.End], offset)
			}
		}
	}
}

func prefetchPage(data []byte, page scan.Span) {
	var lines [pageSize / cacheLine]uint32
	for i := range lines {
		lines[i] = min(page.Start+uint32(i)*cacheLine, page.End-1)
	}
	prefetch(unsafe.Pointer(&data[0]), lines[:], 0)
}

// addSome adds a batch of the records from an offset on, and returns where it has ended.
func (b *bucketSum) addSome(pile uint32, data piled, offset uint32) uint32 {
	if 3*(len(b.summed)+batchSize) > len(b.slots) {
		b.grow()
	}
	slots, mask, payloads := b.slots, uint32(len(b.slots)-1), b.piles[pile].Payloads
	var offsets, homes [batchSize]uint32
	n := 0
	for ; n < batchSize && int(offset) < len(data); n++ {
		r := data[offset:]
		offsets[n], homes[n] = offset, r.hash()>>bucketBits&mask*uint32(longSlotSize)
		offset += r.size(payloads)
	}
	prefetch(unsafe.Pointer(&slots[0]), homes[:n], 0)
	for _, offset := range offsets[:n] {
		r := data[offset:]
		for at, hash := r.hash()>>bucketBits, r.hash(); ; at++ {
			slot := &slots[at&mask]
			if slot.offset == 0 {
				b.summed = append(b.summed, summedKey{pile, offset, r.count()})
				*slot = longSlot{hash, uint32(len(b.summed))}
				break
			}
			if slot.hash != hash {
				continue
			}
			if held := &b.summed[slot.offset-1]; bytes.Equal(b.recordOf(held).key(), r.key()) {
				held.count += r.count()
				if payloads && bytes.Compare(r.payload(), b.recordOf(held).payload()) < 0 {
					held.pile, held.offset = pile, offset
				}
				break
			}
		}
	}
	return offset
}

func (b *bucketSum) recordOf(s *summedKey) piled { return b.piles[s.pile].Data[s.offset:] }

// next is [Records.Next].
func (b *bucketSum) next() bool {
	for r := &b.records; b.seen < len(b.summed); {
		s := &b.summed[b.seen]
		b.seen++
		record := b.recordOf(s)
		if r.Key, r.Count = record.key(), s.count; b.piles[s.pile].Payloads {
			r.Payload = record.payload()
		}
		if (b.from == "" || string(r.Key) >= b.from) && r.admit() {
			return true
		}
	}
	return false
}

func (b *bucketSum) grow() {
	old := b.slots
	b.slots = make([]longSlot, 2*len(old))
	mask := uint32(len(b.slots) - 1)
	for _, slot := range old {
		if slot.offset == 0 {
			continue
		}
		at := slot.hash >> bucketBits
		for b.slots[at&mask].offset != 0 {
			at++
		}
		b.slots[at&mask] = slot
	}
}
