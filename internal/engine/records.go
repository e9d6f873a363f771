package engine

import (
	"bytes"
	"encoding/binary"
	"math"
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

// code returns the code of key, which has four bytes of spare capacity, against a
// smaller key with which it has its first shared bytes in common.
func code(key []byte, shared int) uint64 {
	start := shared &^ (columnSize - 1)
	length := uint(min(len(key)-start, columnSize))
	value := uint64(binary.BigEndian.Uint32(key[start:start+columnSize])) &^ (math.MaxUint32 >> (8 * length & 63))
	return uint64(lastColumn-start/columnSize)<<valueBits | value<<lengthBits | uint64(length)
}

// contender is a cursor's place in the tournament.
type contender struct {
	code   uint64
	cursor int
}

// positionSize is the size of the big-endian number that starts a payload or a
// ranked key.
const positionSize = 8

// Records goes through one range of keys in order, with equal keys summed. The
// fields hold the current record, and are valid until the next call of Next.
type Records struct {
	Key     []byte
	Count   int64
	payload []byte

	view    View
	cursors []cursor
	// losers is a tournament tree: losers[i] lost the match at node i, and cursor c
	// enters at node (len(cursors)+c)/2. The winner is at 0.
	losers []contender
	// end is the first key beyond the range, or nil.
	end      []byte
	started  bool
	distinct int64
}

// Text returns what the current record stands for in a result.
func (r *Records) Text() []byte {
	switch r.view.Layout {
	case Ranked:
		return r.Key[positionSize:]
	case FirstLine:
		return r.payload[positionSize:]
	default:
		return r.Key
	}
}

// Position returns the least position that the key was given by [Table.PutFirst].
func (r *Records) Position() uint64 { return binary.BigEndian.Uint64(r.payload) }

// start sets the records to those of a range.
func (r *Records) start(keys *keyRange) {
	n := len(keys.runs)
	r.cursors = append(r.cursors[:min(n, cap(r.cursors))], make([]cursor, max(n-cap(r.cursors), 0))...)
	r.losers = append(r.losers[:0], make([]contender, n)...)
	r.end, r.started = keys.end, false
	first := make([]uint64, n)
	for i, run := range keys.runs {
		c := &r.cursors[i]
		*c = cursor{key: c.key[:0], blocks: run.blocks, payloads: run.payloads}
		// The first block may have begun in an earlier range.
		for first[i] = r.advance(c); first[i] != exhausted && bytes.Compare(c.key, keys.start) < 0; {
			first[i] = r.advance(c)
		}
		if first[i] != exhausted {
			first[i] = code(c.key, 0)
		}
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

// advance moves c on and returns its code against its previous key.
func (r *Records) advance(c *cursor) uint64 {
	shared := c.next()
	// Only a run's last block can reach into the next range.
	if shared < 0 || len(c.blocks) == 0 && r.end != nil && bytes.Compare(c.key, r.end) >= 0 {
		return exhausted
	}
	return code(c.key, shared)
}

// replaceWinner moves the winner's cursor on and replays its matches.
func (r *Records) replaceWinner() {
	losers := r.losers
	cursor := losers[0].cursor
	code := r.advance(&r.cursors[cursor])
	for node := uint(len(losers)+cursor) / 2; node > 0; node /= 2 {
		loser := &losers[node]
		if loser.code == code {
			var winner contender
			winner, *loser = r.breakTie(contender{code, cursor}, *loser)
			code, cursor = winner.code, winner.cursor
			continue
		}
		// A swap by arithmetic, because who wins cannot be predicted.
		swap := -oneIf(loser.code < code)
		codes, cursors := (loser.code^code)&uint64(swap), (loser.cursor^cursor)&swap
		loser.code, loser.cursor = loser.code^codes, loser.cursor^cursors
		code, cursor = code^codes, cursor^cursors
	}
	losers[0] = contender{code, cursor}
}

// breakTie settles a match between equal codes by the keys.
func (r *Records) breakTie(a, b contender) (winner, loser contender) {
	if a.code == exhausted || a.code == duplicate {
		return a, b
	}
	x, y := r.cursors[a.cursor].key, r.cursors[b.cursor].key
	shared := int(lastColumn-a.code>>valueBits) * columnSize
	shared += commonPrefix(x[shared:], y[shared:])
	if shared == len(x) && shared == len(y) {
		return a, contender{duplicate, b.cursor}
	}
	codeX, codeY := code(x, shared), code(y, shared)
	swap := (a.cursor ^ b.cursor) & -oneIf(codeY < codeX)
	return contender{a.code, a.cursor ^ swap}, contender{max(codeX, codeY), b.cursor ^ swap}
}

// winnerRepeats reports whether another cursor is at the winner's key. Such a
// cursor has lost to the winner itself.
func (r *Records) winnerRepeats() bool {
	least := uint64(exhausted)
	for node := uint(len(r.losers)+r.losers[0].cursor) / 2; node > 0; node /= 2 {
		least = min(least, r.losers[node].code)
	}
	return least == duplicate
}

// Next moves to the next record and reports whether there is one.
func (r *Records) Next() bool {
	for {
		if r.started {
			r.replaceWinner()
		}
		if r.started = r.losers[0].code != exhausted; !r.started {
			return false
		}
		c := &r.cursors[r.losers[0].cursor]
		count, payload := c.count, c.payload
		for r.winnerRepeats() {
			r.replaceWinner()
			c = &r.cursors[r.losers[0].cursor]
			count += c.count
			if c.payloads && bytes.Compare(c.payload, payload) < 0 {
				payload = c.payload
			}
		}
		r.distinct++
		if r.view.MinCount == 0 || count >= r.view.MinCount {
			r.Key, r.Count, r.payload = c.key, count, payload
			return true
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
