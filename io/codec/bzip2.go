package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"
	"sync"

	"github.com/dsnet/compress/bzip2"
)

// A bzip2 stream is a header, blocks and an end. A block and the end each start with a magic number and a
// checksum, at any bit. The end's checksum is made of the blocks'.
const (
	blockMagic, endMagic = 0x314159265359, 0x177245385090
	magicBits            = 48
	checksumBits         = 32
	// largestBlock is in stored bytes, with room to spare.
	largestBlock = 4 << 20
)

// A bitString is so many bits from the top of its first byte on. Any bits after those are zero.
type bitString struct {
	bytes []byte
	size  int
}

// append appends the bits of data from one up to another.
func (s bitString) append(data []byte, from, to int) bitString {
	for ; from < to && s.size%8 != 0; from, s.size = from+1, s.size+1 {
		s.bytes[s.size/8] |= byte(bitsAt(data, from, 1)) << (7 - s.size%8)
	}
	for ; from < to; from += 32 {
		n := min(to-from, 32)
		s.bytes = binary.BigEndian.AppendUint32(s.bytes, uint32(bitsAt(data, from, n)<<(32-n)))
		s.size += n
	}
	s.bytes = s.bytes[:(s.size+7)/8]
	return s
}

// bitsAt returns up to 56 bits, with zeros for those beyond the data.
func bitsAt(data []byte, at, n int) uint64 {
	var word [8]byte
	copy(word[:], data[min(at/8, len(data)):])
	return binary.BigEndian.Uint64(word[:]) << (at % 8) >> (64 - n)
}

// A bzip2Cutter makes each block of a file a stream of its own.
type bzip2Cutter struct {
	source io.Reader
	data   []byte
	atEOF  bool
	// at is the bit of data at which the next magic number or header starts.
	at       int
	inStream bool
	// checksum is made of those of the stream's blocks so far.
	checksum uint32
	// joinedLate is set within a stream whose first blocks were not seen.
	joinedLate bool
	// dropped counts the bytes before data. Blocks from the byte end on, if that is set, are of a later [Section].
	dropped, end int64
}

func (c *bzip2Cutter) next() (unit, error) {
	for {
		if err := c.need(c.at + 2*magicBits + checksumBits); err != nil {
			return unit{}, err
		}
		switch left := c.data[c.at/8:]; {
		case !c.inStream && len(left) == 0:
			return unit{}, io.EOF
		case !c.inStream && !isBzip2Header(left):
			return unit{}, errors.New("a stream has no header")
		case !c.inStream:
			c.at, c.inStream, c.checksum, c.joinedLate = c.at+32, true, 0, false
		case c.at+magicBits+checksumBits > 8*len(c.data):
			return unit{}, io.ErrUnexpectedEOF
		case bitsAt(c.data, c.at, magicBits) != endMagic:
			c.checksum = bits.RotateLeft32(c.checksum, 1) ^ uint32(bitsAt(c.data, c.at+magicBits, checksumBits))
			return c.cutBlock()
		default:
			// A block that was cut apart by mistake has spoilt the sum, so the reader decides.
			wrong := uint32(bitsAt(c.data, c.at+magicBits, checksumBits)) != c.checksum
			c.at, c.inStream = endOfStream(c.at)*8, false
			if wrong && !c.joinedLate {
				return unit{wrongUnlessJoined: true}, nil
			}
		}
	}
}

func isBzip2Header(data []byte) bool {
	return len(data) >= 4 && string(data[:3]) == "BZh" && '1' <= data[3] && data[3] <= '9'
}

// endOfStream returns the byte after an end that starts at a bit.
func endOfStream(at int) int { return (at + magicBits + checksumBits + 7) / 8 }

// need reads until data has so many bits, or all that there are.
func (c *bzip2Cutter) need(size int) error {
	for !c.atEOF && 8*len(c.data) < size {
		c.data = slices.Grow(c.data, readBufferSize)
		n, err := c.source.Read(c.data[len(c.data):][:readBufferSize])
		c.data, c.atEOF = c.data[:len(c.data)+n], errors.Is(err, io.EOF)
		if err != nil && !c.atEOF {
			return err
		}
	}
	return nil
}

// inMagic has a bit for each distance by which a magic number can start before a byte, and then hold it.
var inMagic = func() (table [256]uint8) {
	for before := 1; before <= 8; before++ {
		table[byte(uint64(blockMagic)>>(magicBits-8-before))] |= 1 << (before - 1)
		table[byte(uint64(endMagic)>>(magicBits-8-before))] |= 1 << (before - 1)
	}
	return table
}()

func (c *bzip2Cutter) cutBlock() (unit, error) {
	c.data, c.dropped, c.at = append(c.data[:0], c.data[c.at/8:]...), c.dropped+int64(c.at/8), c.at%8
	end, err := c.findMagic(magicBits/8 + 1)
	if err != nil {
		return unit{}, err
	}
	block := bzip2Unit(bitString{bytes: make([]byte, 0, end/8+32)}.append(c.data, c.at, end))
	block.isBeyond, c.at = c.end > 0 && c.dropped >= c.end, end
	return block, nil
}

// findMagic returns the bit at which the first magic number starts that holds a byte of data from the given one on.
func (c *bzip2Cutter) findMagic(from int) (int, error) {
	// An end is told from the same bits within a block by what follows it.
	const lookAhead = 16
	for i := from; i < largestBlock; i++ {
		if i+lookAhead > len(c.data) {
			if err := c.need(8 * (i + lookAhead)); err != nil || i >= len(c.data) {
				return 0, cmp.Or(err, io.ErrUnexpectedEOF)
			}
		}
		for distances := inMagic[c.data[i]]; distances != 0; distances &= distances - 1 {
			at := 8*i - 1 - bits.TrailingZeros8(distances)
			magic := bitsAt(c.data, at, magicBits)
			if after := c.data[min(endOfStream(at), len(c.data)):]; magic == blockMagic || magic == endMagic && (len(after) == 0 || isBzip2Header(after)) {
				return at, nil
			}
		}
	}
	return 0, errors.New("a block has no end")
}

var bzip2Decoders = sync.Pool{New: func() any { return &bzip2.Reader{} }}

func bzip2Unit(block bitString) unit {
	return unit{
		packed: block,
		// Once in about 30 TB, a block holds a magic number by chance.
		join: func(next unit) unit { return bzip2Unit(block.clone().append(next.packed.bytes, 0, next.packed.size)) },
		open: func() (io.ReadCloser, error) {
			end := binary.BigEndian.AppendUint64(nil, endMagic)
			stream := block.clone().append(end, 64-magicBits, 64).append(block.bytes, magicBits, magicBits+checksumBits)
			decoder := bzip2Decoders.Get().(*bzip2.Reader)
			err := decoder.Reset(bytes.NewReader(append([]byte("BZh9"), stream.bytes...)))
			return closing{decoder, func() { bzip2Decoders.Put(decoder) }}, err
		},
	}
}

func (s bitString) clone() bitString { return bitString{slices.Clone(s.bytes), s.size} }
