package engine

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/beamtally/beamtally/io/storage"
)

// A Run is distinct keys in order, with their counts, in memory or in a file.
//
// It is a sequence of blocks that can each be decoded alone. A block is two
// little-endian uint32s, the size of its records and their size when decoded, and
// then the records. A record is three uvarints (how much of the previous key it
// shares, how many bytes follow that, its count) and those bytes. In a run with
// payloads, a uvarint length and the payload come last.
//
// The format is private to one job, so it has no version.
type Run struct {
	Data []byte

	File   storage.Path
	Offset int64
	// stream, if set, is File already open at Offset.
	stream io.Reader

	Payloads bool
	Size     int64
	// Decoded is about the size of the records written out in full.
	Decoded int64
	// LargestBlock is the most that one block takes when decoded.
	LargestBlock int
}

const (
	blockHeader = 8
	// blockSize, in decoded bytes, is the grain at which a merge is shared out.
	blockSize = 16 << 10
	// scratchBlockSize is finer, because runs in files are many.
	scratchBlockSize = 4 << 10
	// recordOverhead stands for a count and a line end in a decoded size.
	recordOverhead = 8
)

var errDamagedRun = errors.New("a scratch file is damaged")

// encoder appends the blocks of a run to a buffer.
type encoder struct {
	Run
	buffer    []byte
	blockSize int
	// blockStart and blockDecoded describe the open block, if the latter is not 0.
	blockStart, blockDecoded int
}

// add appends a record whose key has its first shared bytes in common with the
// previous one.
func (e *encoder) add(key []byte, shared int, count int64, payload []byte) {
	out := e.buffer
	if e.blockDecoded == 0 {
		e.blockStart, shared = len(out), 0
		out = binary.LittleEndian.AppendUint64(out, 0)
	}
	rest := key[shared:]
	if uint64(shared|len(rest))|uint64(count) < 0x80 {
		out = append(out, byte(shared), byte(len(rest)), byte(count))
	} else {
		out = binary.AppendUvarint(out, uint64(shared))
		out = binary.AppendUvarint(out, uint64(len(rest)))
		out = binary.AppendUvarint(out, uint64(count))
	}
	out = AppendBytes(out, rest)
	if e.Payloads {
		out = AppendBytes(binary.AppendUvarint(out, uint64(len(payload))), payload)
	}
	e.buffer = out
	if e.blockDecoded += len(key) + len(payload) + recordOverhead; e.blockDecoded >= e.blockSize {
		e.endBlock()
	}
}

// atBlockEnd reports whether the buffer may be taken away.
func (e *encoder) atBlockEnd() bool { return e.blockDecoded == 0 }

func (e *encoder) endBlock() {
	if e.atBlockEnd() {
		return
	}
	block := e.buffer[e.blockStart:]
	binary.LittleEndian.PutUint32(block, uint32(len(block)-blockHeader))
	binary.LittleEndian.PutUint32(block[4:], uint32(e.blockDecoded))
	e.Size += int64(len(block))
	e.Decoded += int64(e.blockDecoded)
	e.LargestBlock = max(e.LargestBlock, e.blockDecoded)
	e.blockDecoded = 0
}

// encode appends sorted entries as one run. Between blocks, it lets drain take
// the buffer's content.
func (s *store) encode(entries []entry, blockSize int, buffer []byte, drain func([]byte) ([]byte, error)) (Run, []byte, error) {
	e := encoder{Run: Run{Payloads: s.payloads}, buffer: buffer, blockSize: blockSize}
	var previous []byte
	err := s.eachBatch(entries, func(batch []entry) (err error) {
		for _, entry := range batch {
			key := s.key(entry)
			e.add(key, commonPrefix(previous, key), s.count(entry.offset), s.payload(entry.offset))
			previous = key
			if e.atBlockEnd() {
				if e.buffer, err = drain(e.buffer); err != nil {
					return err
				}
			}
		}
		return nil
	})
	e.endBlock()
	return e.Run, e.buffer, err
}

// commonPrefix returns how many bytes a and b share at their start.
func commonPrefix(a, b []byte) int {
	limit := min(len(a), len(b))
	// Reading into spare capacity saves a loop over the last bytes.
	a, b = a[:cap(a)], b[:cap(b)]
	at := 0
	for ; at < limit && at+8 <= len(a) && at+8 <= len(b); at += 8 {
		if differing := binary.LittleEndian.Uint64(a[at:]) ^ binary.LittleEndian.Uint64(b[at:]); differing != 0 {
			return min(at+bits.TrailingZeros64(differing)/8, limit)
		}
	}
	for at < limit && a[at] == b[at] {
		at++
	}
	return min(at, limit)
}

// cursor decodes the records of some blocks of one run.
type cursor struct {
	// key has overcopy bytes of spare capacity.
	key     []byte
	count   int64
	payload []byte

	records  []byte
	blocks   [][]byte
	payloads bool
	damaged  bool
}

const cacheLine = 64

var readAhead = [1]uint32{4 * cacheLine}

// next moves to the next record, and returns how much of the previous key it
// shares, or -1 at the end.
func (c *cursor) next() int {
	records, newBlock := c.records, len(c.records) == 0
	if newBlock {
		if len(c.blocks) == 0 {
			return -1
		}
		records, c.blocks = c.blocks[0], c.blocks[1:]
	}
	// The processor cannot follow as many streams as a merge has.
	if cap(records) > int(readAhead[0])+cacheLine {
		prefetch(unsafe.Pointer(unsafe.SliceData(records)), readAhead[:], cacheLine)
	}
	var shared, size, count uint64
	if len(records) >= 3 && records[0]|records[1]|records[2] < 0x80 {
		shared, size, count, records = uint64(records[0]), uint64(records[1]), uint64(records[2]), records[3:]
	} else {
		shared, records = c.uvarint(records)
		size, records = c.uvarint(records)
		count, records = c.uvarint(records)
	}
	if c.damaged || shared > uint64(len(c.key)) || size > uint64(len(records)) {
		return c.fail()
	}
	rest, records := records[:size], records[size:]
	if newBlock {
		shared = uint64(commonPrefix(c.key, rest))
		rest = rest[shared:]
	}
	c.key, c.count = AppendBytes(slices.Grow(c.key[:shared], len(rest)+overcopy), rest), int64(count)
	if c.payloads {
		if size, records = c.uvarint(records); size > uint64(len(records)) || size < positionSize {
			return c.fail()
		}
		c.payload, records = records[:size], records[size:]
	}
	c.records = records
	return int(shared)
}

func (c *cursor) uvarint(data []byte) (uint64, []byte) {
	value, n := binary.Uvarint(data)
	if n <= 0 {
		c.damaged = true
		return 0, nil
	}
	return value, data[n:]
}

func (c *cursor) fail() int {
	c.damaged, c.records, c.blocks = true, nil, nil
	return -1
}

// firstKey returns the key that a block's records start with.
func firstKey(records []byte) ([]byte, error) {
	var c cursor
	shared, records := c.uvarint(records)
	size, records := c.uvarint(records)
	_, records = c.uvarint(records)
	if c.damaged || shared != 0 || size > uint64(len(records)) {
		return nil, errDamagedRun
	}
	return records[:size], nil
}
