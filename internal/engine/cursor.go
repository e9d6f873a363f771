package engine

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// cursor decodes the records of some blocks of one run. It never puts a key
// together: that is the first shared bytes of the key before, and then rest.
type cursor struct {
	block []byte
	// The current record's rest is block[start:end], and the next record is at next.
	start, end, next int
	payloadStart     int
	shared           int
	count            int64

	blocks   [][]byte
	payloads bool
	damaged  bool
}

const (
	cacheLine = 64
	// A cursor prefetches the two cache lines that start so far after its record.
	readAhead    = 4 * cacheLine
	readAheadEnd = readAhead + 2*cacheLine
)

var readAheadOffset = [1]uint32{readAhead}

// from returns the current key from an offset of at least c.shared.
func (c *cursor) from(offset int) []byte { return c.block[c.start+offset-c.shared : c.end] }

func (c *cursor) rest() []byte { return c.block[c.start:c.end] }

func (c *cursor) payload() []byte { return c.block[c.payloadStart:c.next] }

// advance moves on from the record whose key is previous, and returns the code of
// the next key against that.
func (c *cursor) advance(previous []byte) uint64 {
	if c.next+readAheadEnd > cap(c.block) || c.next == len(c.block) {
		return c.advanceSlowly(previous)
	}
	// Both reads below are within the capacity that has just been checked.
	record := unsafe.Add(unsafe.Pointer(unsafe.SliceData(c.block)), c.next)
	// The processor cannot follow as many streams as a merge has.
	prefetch(record, readAheadOffset[:], cacheLine)
	// Nearly always, one word holds the three numbers and the first column.
	word := binary.LittleEndian.Uint64((*[8]byte)(record)[:])
	column, size := int(word&0xff), int(word>>8&0xff)
	start := c.next + 3
	if word&0x808080 != 0 || start+size > len(c.block) {
		return c.advanceSlowly(previous)
	}
	next := start + size
	if c.payloads {
		if next+positionSize >= len(c.block) || c.block[next] != positionSize { // it is more than a position
			return c.advanceSlowly(previous)
		}
		c.payloadStart, next = next+1, next+1+positionSize
	}
	c.start, c.end, c.next = start, start+size, next
	c.shared, c.count = column*columnSize, int64(word>>16&0xff)
	return code(column, bits.ReverseBytes32(uint32(word>>24)), size)
}

// advanceSlowly also takes a record that does not say all that it shares with
// previous, as the first of a block or of a range.
func (c *cursor) advanceSlowly(previous []byte) uint64 {
	for c.next == len(c.block) {
		if len(c.blocks) == 0 {
			return exhausted
		}
		c.block, c.blocks, c.next = c.blocks[0], c.blocks[1:], 0
	}
	isFirst := c.next == 0
	if c.next+readAheadEnd <= cap(c.block) {
		prefetch(unsafe.Pointer(&c.block[c.next]), readAheadOffset[:], cacheLine)
	}
	if !c.read() || c.shared > len(previous) {
		c.damaged, c.block, c.blocks, c.next = true, nil, nil, 0
		return exhausted
	}
	shared := c.shared
	if isFirst {
		shared += commonPrefix(previous[shared:], c.rest())
		if shared == len(previous) && len(c.from(shared)) == 0 {
			return duplicate
		}
	}
	return c.codeAt(shared)
}

// codeAt returns the code of the current key against a smaller one with which it
// has its first shared bytes in common.
func (c *cursor) codeAt(shared int) uint64 {
	text := c.from(shared &^ (columnSize - 1))
	var column [columnSize]byte
	if cap(text) >= columnSize {
		column = [columnSize]byte(text[:columnSize])
	} else {
		copy(column[:], text)
	}
	return code(shared/columnSize, binary.BigEndian.Uint32(column[:]), len(text))
}

// read decodes the record at c.next, and reports whether it is whole.
func (c *cursor) read() bool {
	block, at := c.block, c.next
	var columns, size, count uint64
	if len(block)-at >= 3 && block[at]|block[at+1]|block[at+2] < 0x80 {
		columns, size, count, at = uint64(block[at]), uint64(block[at+1]), uint64(block[at+2]), at+3
	} else {
		columns, at = uvarintAt(block, at)
		size, at = uvarintAt(block, at)
		count, at = uvarintAt(block, at)
	}
	if at > len(block) || size > uint64(len(block)-at) || columns > lastColumn {
		return false
	}
	c.start, c.end, c.next = at, at+int(size), at+int(size)
	c.shared, c.count = int(columns)*columnSize, int64(count)
	if c.payloads {
		if size, at = uvarintAt(block, c.end); at > len(block) || size > uint64(len(block)-at) || size < positionSize {
			return false
		}
		c.payloadStart, c.next = at, at+int(size)
	}
	return true
}

// uvarintAt returns a number and its end, which lies beyond data if it is cut short.
func uvarintAt(data []byte, at int) (value uint64, end int) {
	for shift := uint(0); at < len(data); at, shift = at+1, shift+7 {
		if value |= uint64(data[at]&0x7f) << (shift & 63); data[at] < 0x80 {
			break
		}
	}
	return value, at + 1
}

// seek returns where in a block the first record is whose key is not below bound.
// A damaged record counts as such, and is left for the merge to find.
func seek(block []byte, payloads bool, bound []byte) int {
	c := cursor{block: block, payloads: payloads}
	// matched is how much the previous key, which was below bound, had of it.
	for matched := 0; ; {
		at := c.next
		if !c.read() {
			return at
		}
		if c.shared > matched {
			continue
		}
		rest, wanted := c.rest(), bound[c.shared:]
		same := commonPrefix(rest, wanted)
		if same == len(wanted) || same < len(rest) && rest[same] > wanted[same] {
			return at
		}
		matched = c.shared + same
	}
}

// firstKey returns the key that a block starts with.
func firstKey(block []byte) ([]byte, error) {
	c := cursor{block: block}
	if !c.read() || c.shared != 0 {
		return nil, errDamagedRun
	}
	return c.rest(), nil
}
