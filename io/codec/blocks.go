package codec

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// Hadoop's framing is a sequence of blocks. A block is its uncompressed size,
// then chunks until that size is reached; a chunk is its compressed size and that
// many bytes. Sizes are big-endian and 32 bits wide.
const (
	sizeBytes = 4
	// maxChunk is 64 times Hadoop's default buffer, which bounds its chunks.
	maxChunk = 16 << 20
	// maxBlock is as large as the longest line that a job can be set to accept.
	maxBlock = 1 << 30
)

// blockFormat is what differs between snappy and LZ4 in that framing.
type blockFormat struct {
	// chunkSize is the most that fits Hadoop's read buffer after compression.
	chunkSize int
	bound     func(size int) int
	encode    func(dst, src []byte) (int, error)
	decode    func(dst, src []byte) (int, error)
	// toolMagics start the framings of the format's own tool, which toolReader reads.
	toolMagics []string
	toolReader func(*bufio.Reader) io.Reader
}

var snappyBlocks = blockFormat{
	chunkSize: 218422,
	bound:     s2.MaxEncodedLen,
	encode:    func(dst, src []byte) (int, error) { return len(s2.EncodeSnappy(dst, src)), nil },
	decode: func(dst, src []byte) (int, error) {
		if size, err := s2.DecodedLen(src); err != nil || size > len(dst) {
			return 0, s2.ErrCorrupt
		}
		decoded, err := s2.Decode(dst, src)
		return len(decoded), err
	},
	toolMagics: []string{"\xff\x06\x00\x00"},
	toolReader: func(r *bufio.Reader) io.Reader { return s2.NewReader(r) },
}

var lz4Blocks = blockFormat{
	chunkSize:  261100,
	bound:      lz4.CompressBlockBound,
	encode:     func(dst, src []byte) (int, error) { return lz4.CompressBlock(src, dst, nil) },
	decode:     func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) },
	toolMagics: []string{"\x04\x22\x4d\x18", "\x02\x21\x4c\x18"},
	toolReader: func(r *bufio.Reader) io.Reader { return lz4.NewReader(r) },
}

func (f blockFormat) newReader(r *bufio.Reader) io.Reader {
	if magic, _ := r.Peek(sizeBytes); slices.Contains(f.toolMagics, string(magic)) {
		return f.toolReader(r)
	}
	return &blockReader{format: f, r: r}
}

type blockReader struct {
	format          blockFormat
	r               io.Reader
	blockLeft       int
	packed, decoded []byte
	unread          []byte
}

func (b *blockReader) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if err := b.nextChunk(); err != nil {
			return 0, err
		}
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (b *blockReader) nextChunk() (err error) {
	// Hadoop stops at an empty block. Reading on keeps files joined with cat whole.
	for b.blockLeft == 0 {
		if b.blockLeft, err = b.readSize("block", maxBlock); err != nil {
			return err
		}
	}
	size, err := b.readSize("chunk", maxChunk)
	if err == nil {
		b.packed = slices.Grow(b.packed[:0], size)[:size]
		_, err = io.ReadFull(b.r, b.packed)
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	room := min(b.blockLeft, maxChunk)
	b.decoded = slices.Grow(b.decoded[:0], room)[:room]
	n, err := b.format.decode(b.decoded, b.packed)
	if err != nil {
		return err
	}
	b.unread, b.blockLeft = b.decoded[:n], b.blockLeft-n
	return nil
}

func (b *blockReader) readSize(of string, limit uint32) (int, error) {
	var header [sizeBytes]byte
	if _, err := io.ReadFull(b.r, header[:]); err != nil {
		return 0, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > limit {
		return 0, fmt.Errorf("a %s claims %d bytes, above the limit of %d MiB", of, size, limit>>20)
	}
	return int(size), nil
}

// blockWriter writes one chunk to a block.
type blockWriter struct {
	format          blockFormat
	w               io.Writer
	pending, packed []byte
}

func (b *blockWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(b.pending) == b.format.chunkSize {
			if err := b.writeBlock(); err != nil {
				return len(p) - len(rest), err
			}
		}
		n := min(len(rest), b.format.chunkSize-len(b.pending))
		b.pending, rest = append(b.pending, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

// Close writes the last block, which is empty only if there was no data at all.
func (b *blockWriter) Close() error {
	if len(b.pending) == 0 {
		_, err := b.w.Write(make([]byte, sizeBytes))
		return err
	}
	return b.writeBlock()
}

func (b *blockWriter) writeBlock() error {
	const header = 2 * sizeBytes
	room := header + b.format.bound(len(b.pending))
	b.packed = slices.Grow(b.packed[:0], room)[:room]
	n, err := b.format.encode(b.packed[header:], b.pending)
	if err != nil {
		return err
	}
	binary.BigEndian.PutUint32(b.packed, uint32(len(b.pending)))
	binary.BigEndian.PutUint32(b.packed[sizeBytes:], uint32(n))
	b.pending = b.pending[:0]
	_, err = b.w.Write(b.packed[:header+n])
	return err
}
