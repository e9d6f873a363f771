package engine

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/beamtally/beamtally/io/record/scan"
)

const (
	// pilingMemory keeps a table that makes piles within the cache.
	pilingMemory = 4 << 20
	// leastPile is the fewest keys in a full table for which piles pay. Fewer are long, and quickly sorted.
	leastPile = 4096
	// pageSize is no power of two, so that the pages' ends do not compete for the same sets of the cache.
	pageSize = 33 * cacheLine
	// Piles grow from the first size to the second.
	firstPileSize, lastPileSize = 4 * hugePage, 16 * hugePage
)

// A piler makes piles of one table's keys, for as long as those may stay in memory.
type piler struct {
	collector *Collector
	// run is the pile that is being filled. Its Data has the capacity for more pages.
	run Run
	// pages holds the records of each bucket's last page.
	pages [pileBuckets]scan.Span
	// ends holds where each of those pages will be full.
	ends [pileBuckets]uint32
	// piled is the size of all piles so far.
	piled   int
	stopped bool
	sample  sample
}

// A sample follows the keys of one bucket, to tell whether keys mostly come again.
type sample struct {
	hashes map[uint32]struct{}
	// Of the recent records, so many have had a new key.
	recent, fresh int
	repeats       bool
}

func (s *sample) see(records piled, payloads bool) {
	known := len(s.hashes)
	for ; len(records) > 0; s.recent++ {
		s.hashes[records.hash()], records = struct{}{}, records[records.size(payloads):]
	}
	const enough = 128
	if s.fresh += len(s.hashes) - known; s.recent >= enough {
		s.repeats, s.recent, s.fresh = 2*s.fresh < s.recent, 0, 0
	}
}

func newPiler(c *Collector) *piler {
	return &piler{collector: c, sample: sample{hashes: map[uint32]struct{}{}}}
}

// wantsLargerTable is true once keys are sorted, or come so often that a table would hold them in less memory.
func (p *piler) wantsLargerTable() bool { return p.stopped || p.sample.repeats }

// drain takes the keys of a store. Those that it does not pile are left there.
func (p *piler) drain(s *store) {
	p.stopped = p.stopped || p.piled == 0 && len(s.entries) < leastPile
	rest, batch := s.entries, batchOf{text: s.bytes}
	for len(rest) > 0 && !p.stopped {
		batch.keys, batch.counts, batch.payloads = batch.keys[:0], batch.counts[:0], batch.payloads[:0]
		for _, e := range rest[:min(len(rest), batchSize)] {
			batch.keys, batch.counts = append(batch.keys, scan.Span{Start: e.offset, End: e.offset + e.size}), append(batch.counts, s.count(e.offset))
			if held := s.payload(e.offset); held != nil {
				batch.payloads = append(batch.payloads, payload{binary.BigEndian.Uint64(held), held[positionSize:]})
			}
		}
		rest = rest[p.add(&batch, wholeBatch[:len(batch.keys)]):]
	}
	s.entries = s.entries[:copy(s.entries, rest)]
}

// add piles the chosen keys, and returns how many it has found room for.
func (p *piler) add(batch *batchOf, chosen []uint8) int {
	if p.stopped {
		return 0
	}
	var hashes [batchSize]uint32
	hashAll(batch.text, batch.keys, chosen, hashes[:])
	p.prefetchPages(hashes[:len(chosen)])
	p.run.Payloads = len(batch.payloads) > 0
	for n, i := range chosen {
		hash, key := hashes[uint8(n)], batch.keys[i].In(batch.text)
		bucket, need := hash%pileBuckets, pileOverhead+len(key)
		if p.run.Payloads {
			need += len(batch.payloads[i].text)
		}
		page := &p.pages[bucket]
		if int(p.ends[bucket]-page.End) < need && !p.turnPage(bucket, need) {
			return n
		}
		count, out := batch.count(i), p.run.Data[page.End:p.ends[bucket]:p.ends[bucket]]
		binary.LittleEndian.PutUint64(out, uint64(hash)|uint64(2*len(key)+oneIf(count != 1))<<32)
		if out = scan.AppendBytes(out[:pileHeader], key); count != 1 {
			out = binary.LittleEndian.AppendUint64(out, uint64(count))
		}
		if p.run.Payloads {
			text := batch.payloads[i].text
			out = binary.LittleEndian.AppendUint32(out, uint32(positionSize+len(text)))
			out = scan.AppendBytes(binary.BigEndian.AppendUint64(out, batch.payloads[i].position), text)
		}
		page.End += uint32(len(out))
		if len(key) == 0 {
			p.run.Pile.Least = 0
		} else if key[0] < p.run.Pile.Least {
			p.run.Pile.Least = key[0]
		}
	}
	return len(chosen)
}

// prefetchPages starts loading the memory that the records with these hashes will go to.
func (p *piler) prefetchPages(hashes []uint32) {
	if len(p.run.Data) == 0 {
		return
	}
	var ends [batchSize]uint32
	for n, hash := range hashes {
		ends[uint8(n)] = min(p.pages[hash%pileBuckets].End, uint32(cap(p.run.Data)-cacheLine-1))
	}
	prefetch(unsafe.Pointer(&p.run.Data[0]), ends[:len(hashes)], cacheLine)
}

// turnPage gives a bucket a new page with the room that it needs, unless the allowance has ended.
func (p *piler) turnPage(bucket uint32, need int) bool {
	// What is left at a page's end is lost, so a page holds several records unless they are large.
	const leastRecords = 8
	size := max(pageSize, need, min(leastRecords*need, 8*pageSize))
	p.closePage(bucket)
	if len(p.run.Data)+size > cap(p.run.Data) {
		p.close()
		room := max(min(max(p.piled, firstPileSize), lastPileSize), size)
		if p.stopped = !p.collector.takeInline(int64(room)); p.stopped {
			return false
		}
		p.run.Data, p.run.Pile = allocate[byte](room)[:0], &Pile{Hasher: thisHasher, Least: math.MaxUint8}
	}
	start := uint32(len(p.run.Data))
	p.run.Data, p.piled = p.run.Data[:int(start)+size], p.piled+size
	p.pages[bucket], p.ends[bucket] = scan.Span{Start: start, End: start}, start+uint32(size)
	return true
}

func (p *piler) closePage(bucket uint32) {
	if page := p.pages[bucket]; page.End > page.Start {
		p.run.Pile.Pages[bucket] = append(p.run.Pile.Pages[bucket], page)
		if bucket == 0 {
			p.sample.see(page.In(p.run.Data), p.run.Payloads)
		}
	}
	p.pages[bucket], p.ends[bucket] = scan.Span{}, 0
}

// close hands the pile that is being filled to the collector.
func (p *piler) close() {
	if p.run.Pile == nil {
		return
	}
	for bucket := range uint32(pileBuckets) {
		p.closePage(bucket)
	}
	p.run.Size, p.run.Decoded = int64(len(p.run.Data)), int64(len(p.run.Data))
	p.collector.addInline(int64(cap(p.run.Data))-p.run.Size, partRun{Run: p.run})
	p.run = Run{Payloads: p.run.Payloads}
}
