package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/io/record/scan"
)

// A Pile describes a [Run] that is not sorted. Its records are only dealt into buckets by their
// hashes, and a key may come more than once. A pass that takes keys in any order can then
// sum each bucket within the cache, with no sort and no merge. A pile is never in a file.
//
// A record has these parts, with little-endian numbers:
//   - the key's hash, in 4 bytes
//   - the key's size in 31 bits, above a bit that is set if there is a count
//   - the key
//   - the count in 8 bytes, unless it is 1
//   - in a run with payloads, the payload's size in 4 bytes, and the payload
type Pile struct {
	// Pages holds, for each bucket, where its records are in the run's Data.
	Pages [pileBuckets][]scan.Span
	// Hasher tells whose seeds have made the hashes.
	Hasher uint64
	// Least is the least byte that a key starts with, and 0 for an empty key.
	Least byte
}

const (
	// The lowest bits of a hash are its bucket. A table goes by the highest, so a bucket's keys do not crowd there.
	bucketBits  = 10
	pileBuckets = 1 << bucketBits
	hashSize    = 4
	pileHeader  = hashSize + lengthAt
	// pileOverhead is the most that a record takes beside its key and the text of its payload.
	pileOverhead = pileHeader + 8 + lengthAt + positionSize
)

// thisHasher stands for the seeds of this process.
var thisHasher = rand.Uint64()

// A piled is a record of a pile, and what follows it.
type piled []byte

func (p piled) hash() uint32 { return binary.LittleEndian.Uint32(p) }

func (p piled) keyEnd() uint32 { return pileHeader + binary.LittleEndian.Uint32(p[hashSize:])>>1 }

func (p piled) key() []byte { return p[pileHeader:p.keyEnd()] }

// countEnd is where the payload's size stands.
func (p piled) countEnd() uint32 { return p.keyEnd() + 8*uint32(p[hashSize]&1) }

func (p piled) count() int64 {
	if p[hashSize]&1 == 0 {
		return 1
	}
	return int64(binary.LittleEndian.Uint64(p[p.keyEnd():]))
}

func (p piled) payload() []byte {
	rest := p[p.countEnd():]
	return rest[lengthAt : lengthAt+binary.LittleEndian.Uint32(rest)]
}

func (p piled) size(hasPayload bool) uint32 {
	size := p.countEnd()
	if hasPayload {
		size += lengthAt + binary.LittleEndian.Uint32(p[size:])
	}
	return size
}

func (r Run) isPile() bool { return r.Pile != nil }

func (r Run) mayHaveBelow(key string) bool {
	return strings.TrimSuffix(string([]byte{r.Pile.Least}), "\x00") < key
}

// shareBuckets runs work on so many goroutines, and gives each bucket to one of them.
func shareBuckets(ctx context.Context, workers int, work func(buckets iter.Seq[int]) error) error {
	var taken atomic.Int64
	group, working := errgroup.WithContext(ctx)
	buckets := func(yield func(int) bool) {
		for working.Err() == nil {
			if bucket := int(taken.Add(1) - 1); bucket >= pileBuckets || !yield(bucket) {
				return
			}
		}
	}
	for range workers {
		group.Go(func() error { return work(buckets) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
