package engine

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/beamtally/beamtally/io/record/scan"
)

// The merge compares codes, not keys (offset-value coding). A key is read as
// columns of four bytes. Its code tells the first column in which it differs from
// the last key that beat it, and what it holds there. Of two keys coded against
// the same key, the smaller code belongs to the smaller key, and the loser's code
// is already right against the winner. Only equal codes need a look at the keys,
// and no byte of a shared prefix is looked at twice.
const (
	columnSize = 4
	lengthBits = 3
	valueBits  = 8*columnSize + lengthBits
	lastColumn = 1<<(64-valueBits) - 2

	// duplicate is the code of a key that equals the one that beat it.
	duplicate = 0
	exhausted = math.MaxUint64
)

// code returns the code of a key that first differs in the given column. value is
// the four bytes there, of which only those left in the key count.
func code(column int, value uint32, left int) uint64 {
	length := uint(min(left, columnSize))
	kept := uint64(value) &^ (math.MaxUint32 >> (8 * length & 63))
	return uint64(lastColumn-column)<<valueBits | kept<<lengthBits | uint64(length)
}

// contender is a cursor's place in the tournament.
type contender struct {
	code   uint64
	cursor int
}

// positionSize is the size of the big-endian number that starts a payload.
const positionSize = 8

// Records goes through one range of keys in order, with equal keys summed. The
// fields hold the current record. They are valid until the next call of Next, and
// must not be changed.
type Records struct {
	Key   []byte
	Count int64
	// Payload is the least that [Table.PutFirst] was given: a big-endian position, and text.
	Payload []byte

	minCount      int64
	keepsExcluded bool
	cursors       []cursor
	// losers is a tournament tree: losers[i] lost the match at node i, and cursor c
	// enters at node (len(losers)+c)/2. The winner is at 0.
	losers []contender
	totals Totals
	// bucket, if set, takes the place of the cursors.
	bucket *bucketSum
}

// start sets the records to those of a range.
func (r *Records) start(keys *keyRange) {
	// A full tree has as many matches on each way up, so their loop is predictable.
	leaves := 1 << bits.Len(uint(len(keys.runs)-1))
	// Smaller slices could share a cache line with those of another goroutine.
	const leastRoom = 64
	r.Key, r.cursors = append(slices.Grow(r.Key[:0], 4*scan.Overcopy), keys.start...), slices.Grow(r.cursors[:0], leastRoom)
	r.losers = append(slices.Grow(r.losers[:0], leastRoom), make([]contender, leaves)...)
	first := slices.Repeat([]uint64{exhausted}, leaves)
	for i, run := range keys.runs {
		// Only a run's first and last blocks can reach beyond the range.
		if last := &run.blocks[len(run.blocks)-1]; keys.end != nil {
			*last = (*last)[:seek(*last, run.payloads, keys.end)]
		}
		run.blocks[0] = run.blocks[0][seek(run.blocks[0], run.payloads, keys.start):]
		r.cursors = append(r.cursors, cursor{blocks: run.blocks, payloads: run.payloads})
		first[i] = r.cursors[i].advanceSlowly(r.Key)
	}
	r.losers[0] = r.playFrom(1, first)
}

func (r *Records) playFrom(node int, first []uint64) contender {
	if cursor := node - len(first); cursor >= 0 {
		return contender{first[cursor], cursor}
	}
	winner, loser := r.playFrom(2*node, first), r.playFrom(2*node+1, first)
	if winner.code == loser.code {
		winner, loser = r.breakTie(winner, loser)
	} else if loser.code < winner.code {
		winner, loser = loser, winner
	}
	r.losers[node] = loser
	return winner
}

// breakTie settles a match between equal codes by the keys.
func (r *Records) breakTie(a, b contender) (winner, loser contender) {
	if a.code == exhausted || a.code == duplicate {
		return a, b
	}
	x, y := &r.cursors[a.cursor], &r.cursors[b.cursor]
	tied := int(lastColumn-a.code>>valueBits) * columnSize
	restX, restY := x.from(tied), y.from(tied)
	same := commonPrefix(restX, restY)
	if same == len(restX) && same == len(restY) {
		return a, contender{duplicate, b.cursor}
	}
	codeX, codeY := x.codeAt(tied+same), y.codeAt(tied+same)
	swap := (a.cursor ^ b.cursor) & -oneIf(codeY < codeX)
	return contender{a.code, a.cursor ^ swap}, contender{max(codeX, codeY), b.cursor ^ swap}
}

// Next moves to the next record and reports whether there is one.
func (r *Records) Next() bool {
	if r.bucket != nil {
		return r.bucket.next()
	}
	for r.losers[0].code != exhausted {
		// r.Key lies between this cursor's previous key and its current one, so it
		// starts with the bytes that those share.
		c := &r.cursors[r.losers[0].cursor]
		if c.shared > len(r.Key) {
			c.damaged = true
			break
		}
		r.Key, r.Count = scan.AppendBytes(r.Key[:c.shared], c.rest()), 0
		r.sumEqualKeys()
		if r.admit() {
			return true
		}
	}
	return false
}

// admit adds the current record to the totals, and reports whether it is to be seen.
func (r *Records) admit() bool {
	r.totals.Counted += r.Count
	if len(r.Payload) == positionSize && !r.keepsExcluded && binary.BigEndian.Uint64(r.Payload) == 0 {
		return false
	}
	r.totals.Distinct++
	return r.minCount == 0 || r.Count >= r.minCount
}

// sumEqualKeys takes the winner, and each next one while its key is the same.
func (r *Records) sumEqualKeys() {
	losers := r.losers
	cursor := losers[0].cursor
	for isFirst := true; ; isFirst = false {
		c := &r.cursors[cursor]
		r.Count += c.count
		if c.payloads && (isFirst || bytes.Compare(c.payload(), r.Payload) < 0) {
			r.Payload = c.payload()
		}
		code := c.advance(r.Key)
		for node := uint(len(losers)+cursor) / 2; node > 0; node /= 2 {
			loser := &losers[node]
			if loser.code == code {
				var winner contender
				winner, *loser = r.breakTie(contender{code, cursor}, *loser)
				code, cursor = winner.code, winner.cursor
				continue
			}
			// A swap by arithmetic, because who wins cannot be predicted.
			swap := (loser.cursor ^ cursor) & -oneIf(loser.code < code)
			loser.cursor, cursor = loser.cursor^swap, cursor^swap
			loser.code, code = max(loser.code, code), min(loser.code, code)
		}
		if code != duplicate {
			losers[0] = contender{code, cursor}
			return
		}
	}
}

func (r *Records) err() error {
	for i := range r.cursors {
		if r.cursors[i].damaged {
			return errDamagedRun
		}
	}
	return nil
}
