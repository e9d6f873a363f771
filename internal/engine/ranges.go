package engine

import (
	"bytes"
	"container/heap"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/beamtally/beamtally/io/storage"
)

// keyRange is a piece of a merge that one goroutine can do alone: the keys from
// start up to end, with the blocks that may hold them.
type keyRange struct {
	start, end []byte
	runs       []runBlocks
	// decoded is the size of the blocks that no earlier range had.
	decoded int64
	// output carries what the range is rendered to.
	output chan []byte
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
	readSize int

	next, nextKey []byte
	nextDecoded   int64
	// taken holds the blocks for the range that is being cut.
	taken [][]byte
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

// need reads into a new buffer, since other goroutines hold blocks of the old.
func (b *blockReader) need(size int64) error {
	missing := size - int64(len(b.unread))
	if missing <= 0 {
		return nil
	}
	if missing > b.inSource {
		return errDamagedRun
	}
	more := min(max(missing, int64(b.readSize-len(b.unread))), b.inSource)
	buffer := make([]byte, int64(len(b.unread))+more)
	_, err := io.ReadFull(b.source, buffer[copy(buffer, b.unread):])
	b.unread, b.inSource = buffer, b.inSource-more
	return err
}

// cutter reads all runs side by side and cuts them into key ranges. It takes
// blocks in the order of their first keys, so it needs no index and never seeks.
type cutter struct {
	readers []*blockReader
	// waiting is a heap of the readers that have a next block.
	waiting []*blockReader
	start   []byte
}

func (c *cutter) Len() int      { return len(c.waiting) }
func (c *cutter) Swap(i, j int) { c.waiting[i], c.waiting[j] = c.waiting[j], c.waiting[i] }
func (c *cutter) Less(i, j int) bool {
	return bytes.Compare(c.waiting[i].nextKey, c.waiting[j].nextKey) < 0
}
func (c *cutter) Push(any) { panic("engine: a cutter's heap only shrinks") }
func (c *cutter) Pop() any { c.waiting = c.waiting[:len(c.waiting)-1]; return nil }

func (c *cutter) open(ctx context.Context, config storage.Config, runs []Run, readSize int) error {
	for _, run := range runs {
		reader := &blockReader{run: run, unread: run.Data, readSize: readSize}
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
	keys := &keyRange{start: c.start}
	for len(c.waiting) > 0 && keys.decoded < size {
		reader := c.waiting[0]
		reader.taken = append(reader.taken, reader.next)
		keys.decoded += reader.nextDecoded
		if err := reader.advance(); err != nil {
			return nil, err
		}
		if reader.next == nil {
			heap.Pop(c)
		} else {
			heap.Fix(c, 0)
		}
	}
	if len(c.waiting) > 0 {
		keys.end = c.waiting[0].nextKey
	}
	c.start = keys.end
	for _, reader := range c.readers {
		if last := len(reader.taken) - 1; last >= 0 {
			keys.runs = append(keys.runs, runBlocks{reader.taken, reader.run.Payloads})
			if block := reader.taken[last]; keys.end == nil || reader.next == nil && seek(block, reader.run.Payloads, keys.end) == len(block) {
				reader.taken = nil
			} else { // the last block may go on into the next range
				reader.taken = [][]byte{reader.taken[last]}
			}
		}
	}
	return keys, nil
}
