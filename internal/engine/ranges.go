package engine

import (
	"bytes"
	"container/heap"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/beamtally/beamtally/io/storage"
)

// keyRange is a piece of a merge that one goroutine can do alone: the keys from
// start up to end, with the blocks that may hold them.
type keyRange struct {
	start, end []byte
	runs       []runBlocks
	// blocks is the memory for those of all runs.
	blocks [][]byte
	// decoded is the size of the blocks that no earlier range had.
	decoded int64
	// spent holds the buffers that no later range has a block in.
	spent [][]byte
	// output carries what the range is rendered to.
	output chan []byte
	// sequel is set if the range may end within a group, or a key is below [Merge.SerialBelow]. It carries the next range to the same goroutine.
	sequel chan *keyRange
}

type runBlocks struct {
	blocks   [][]byte
	payloads bool
}

// blockReader goes through the blocks of one run.
type blockReader struct {
	run Run
	// unread follows the next block. For a file, more comes from source.
	unread   []byte
	source   io.ReadCloser
	inSource int64
	reads    *buffers
	// held lists the buffers in use, oldest first. The last has the next block.
	held [][]byte

	next, nextKey []byte
	nextDecoded   int64
	// taken holds the blocks for the range that is being cut. The last is in
	// held[lastTakenIn].
	taken       [][]byte
	lastTakenIn int
}

// advance loads the next block, or sets next to nil at the end.
func (b *blockReader) advance() (err error) {
	if b.next = nil; len(b.unread) == 0 && b.inSource == 0 {
		return nil
	}
	if err := b.need(blockHeader); err != nil {
		return err
	}
	size := blockHeader + int64(binary.LittleEndian.Uint32(b.unread))
	if err := b.need(size); err != nil {
		return err
	}
	b.nextDecoded = int64(binary.LittleEndian.Uint32(b.unread[4:]))
	b.next, b.unread = b.unread[blockHeader:size], b.unread[size:]
	b.nextKey, err = firstKey(b.next)
	return err
}

// need reads into another buffer, since other goroutines hold blocks of this one.
func (b *blockReader) need(size int64) error {
	missing := size - int64(len(b.unread))
	if missing <= 0 {
		return nil
	}
	if missing > b.inSource {
		return errDamagedRun
	}
	var buffer []byte
	if left := int64(len(b.unread)) + b.inSource; size > int64(b.reads.size) {
		buffer = make([]byte, min(size+blockHeader, left))
	} else if left < int64(b.reads.size)/2 {
		buffer = make([]byte, left)
	} else {
		buffer = b.reads.get()[:min(int64(b.reads.size), left)]
	}
	n, err := io.ReadFull(b.source, buffer[copy(buffer, b.unread):])
	b.unread, b.inSource, b.held = buffer, b.inSource-int64(n), append(b.held, buffer)
	return err
}

// take adds the next block to the range that is being cut.
func (b *blockReader) take() error {
	b.taken, b.lastTakenIn = append(b.taken, b.next), max(len(b.held)-1, 0)
	return b.advance()
}

// handOver gives keys the blocks that were taken. The last is kept too, if it may
// go on into the next range.
func (b *blockReader) handOver(keys *keyRange) {
	if len(b.taken) == 0 {
		return
	}
	first := len(keys.blocks)
	keys.blocks = append(keys.blocks, b.taken...)
	keys.runs = append(keys.runs, runBlocks{keys.blocks[first:], b.run.Payloads})
	last := b.taken[len(b.taken)-1]
	if keys.end == nil || b.next == nil && seek(last, b.run.Payloads, keys.end) == len(last) {
		b.taken, b.lastTakenIn = nil, len(b.held)
	} else {
		b.taken = append(slices.Delete(b.taken, 0, len(b.taken)), last)
	}
	keys.spent = append(keys.spent, b.held[:b.lastTakenIn]...)
	b.held, b.lastTakenIn = slices.Delete(b.held, 0, b.lastTakenIn), 0
}

// cutter reads all runs side by side and cuts them into key ranges. It takes
// blocks in the order of their first keys, so it needs no index and never seeks.
type cutter struct {
	readers []*blockReader
	// waiting is a heap of the readers that have a next block.
	waiting []*blockReader
	start   []byte
	// These are those of a [Merge]. serial is set if the first key is below the bound.
	group       int
	serialBelow string
	serial      bool
}

func (c *cutter) Len() int      { return len(c.waiting) }
func (c *cutter) Swap(i, j int) { c.waiting[i], c.waiting[j] = c.waiting[j], c.waiting[i] }
func (c *cutter) Less(i, j int) bool {
	return bytes.Compare(c.waiting[i].nextKey, c.waiting[j].nextKey) < 0
}
func (c *cutter) Push(any) { panic("engine: a cutter's heap only shrinks") }
func (c *cutter) Pop() any { c.waiting = c.waiting[:len(c.waiting)-1]; return nil }

func (c *cutter) open(ctx context.Context, config storage.Config, runs []Run, reads *buffers) error {
	for _, run := range runs {
		reader := &blockReader{run: run, unread: run.Data, reads: reads}
		c.readers = append(c.readers, reader)
		if run.stream != nil {
			reader.source, reader.inSource = io.NopCloser(run.stream), run.Size
		} else if run.File != "" {
			files, err := config.FileSystem(run.File)
			if err != nil {
				return err
			}
			if reader.source, err = files.Open(ctx, storage.Info{Path: run.File}, run.Offset, run.Size); err != nil {
				return fmt.Errorf("scratch file: %w", err)
			}
			reader.inSource = run.Size
		}
		if err := reader.advance(); err != nil {
			return err
		}
		if reader.next != nil {
			c.waiting = append(c.waiting, reader)
		}
	}
	heap.Init(c)
	c.serial = len(c.waiting) > 0 && string(c.waiting[0].nextKey) < c.serialBelow
	return nil
}

func (c *cutter) close() {
	for _, reader := range c.readers {
		if reader.source != nil {
			_ = reader.source.Close()
		}
	}
}

// cut returns the next range, of about size decoded bytes, or nil at the end.
func (c *cutter) cut(size int64) (*keyRange, error) {
	if len(c.waiting) == 0 {
		return nil, nil
	}
	keys, blocks := &keyRange{start: c.start}, len(c.readers)
	// last is the first key of the last block that was taken.
	var last []byte
	inGroup := func() bool { return c.group > 0 && bytes.HasPrefix(last, leading(c.waiting[0].nextKey, c.group)) }
	for ; len(c.waiting) > 0 && (keys.decoded < size || keys.decoded < 2*size && inGroup()); blocks++ {
		reader := c.waiting[0]
		last = reader.nextKey
		keys.decoded += reader.nextDecoded
		if err := reader.take(); err != nil {
			return nil, err
		}
		if reader.next == nil {
			heap.Pop(c)
		} else {
			heap.Fix(c, 0)
		}
	}
	switch {
	case len(c.waiting) == 0:
	case c.serial || inGroup():
		keys.end, keys.sequel = c.waiting[0].nextKey, make(chan *keyRange, 1)
	default:
		keys.end = leading(c.waiting[0].nextKey, c.group)
	}
	c.start = keys.end
	keys.runs, keys.blocks = make([]runBlocks, 0, len(c.readers)), make([][]byte, 0, blocks)
	for _, reader := range c.readers {
		reader.handOver(keys)
	}
	return keys, nil
}
