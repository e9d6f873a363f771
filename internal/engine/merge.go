package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	// chunkSize is the size at which rendered bytes are handed to the writer.
	chunkSize = 256 << 10
	// The decoded size of a key range. Small ranges share a small merge out
	// evenly, and large ones waste less on the blocks that straddle their ends.
	minRangeSize = 128 << 10
	maxRangeSize = 4 << 20
	// The size of one read from a scratch file. A run keeps up to readsHeld alive.
	minReadSize = 16 << 10
	maxReadSize = 1 << 20
	readsHeld   = 3
)

// A Renderer turns the records of one key range into bytes. Each goroutine has one
// of its own, and gives it ranges in ascending order.
type Renderer func(records *Records, out *Output) error

// Merge says what is to become of merged records.
type Merge struct {
	// NewRenderer is called once for each goroutine, before any starts.
	NewRenderer func() Renderer
	// Write, if set, gets the rendered bytes in key order, on the caller's goroutine.
	Write func([]byte) error
	// Serial makes one renderer see all records.
	Serial bool
	// Progress, if set, is told how many decoded bytes each range has taken.
	Progress func(decoded int64)
}

// Output collects what a [Renderer] appends to Bytes.
type Output struct {
	Bytes []byte

	done   <-chan struct{}
	chunks chan<- []byte
	free   *sync.Pool
}

// Proceed must be called after each record. It reports whether to go on.
func (o *Output) Proceed() bool { return len(o.Bytes) < chunkSize || o.send() }

func (o *Output) send() bool {
	select {
	case o.chunks <- o.Bytes:
		o.Bytes = (*o.free.Get().(*[]byte))[:0]
		return true
	case <-o.done:
		return false
	}
}

func newChunk() any {
	chunk := make([]byte, chunkSize+2*blockSize)
	return &chunk
}

// mergeRuns merges runs that fit in memory together, and returns how many
// distinct keys they hold.
func mergeRuns(ctx context.Context, config Config, runs []Run, view View, merge Merge) (int64, error) {
	size, memory := decodedSize(runs), config.memory()/mergeShare
	workers := min(config.Workers(), int(size/minRangeSize)+1)
	if merge.Serial {
		workers = 1
	}
	// A third of the memory is for reading, a third for the ranges under way, each
	// with its blocks and its output, and a third for what is not yet collected.
	underWay := int64(workers + 2)
	readSize := min(max(memory/3/readsHeld/int64(len(runs)+1), minReadSize), maxReadSize)
	rangeSize := max(min(size/8/underWay, memory/3/underWay/2, maxRangeSize), minRangeSize)
	queued := int(rangeSize/chunkSize) + 1
	// Each range looks into a block of every run, which must not be most of its work.
	rangeSize = max(rangeSize, int64(len(runs))*blockSize/2)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	toRender, toWrite := make(chan *keyRange), make(chan *keyRange, workers)
	group.Go(func() error {
		defer close(toRender)
		defer close(toWrite)
		var ranges cutter
		defer ranges.close()
		if err := ranges.open(ctx, config.Storage, runs, int(readSize)); err != nil {
			return err
		}
		for {
			keys, err := ranges.cut(rangeSize)
			if keys == nil {
				return err
			}
			keys.output = make(chan []byte, queued)
			if !send(ctx, toRender, keys) || !send(ctx, toWrite, keys) {
				return ctx.Err()
			}
		}
	})

	var distinct atomic.Int64
	free := &sync.Pool{New: newChunk}
	renderers := make([]Renderer, workers)
	for i := range renderers {
		renderers[i] = merge.NewRenderer()
	}
	for _, render := range renderers {
		group.Go(func() error {
			records, out := &Records{view: view}, &Output{done: ctx.Done(), free: free}
			defer func() { distinct.Add(records.distinct) }()
			for keys := range toRender {
				if err := renderRange(keys, records, out, render); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}

	writeErr := writeInOrder(ctx, toWrite, free, merge)
	if writeErr != nil {
		cancel()
	}
	if err := group.Wait(); writeErr == nil {
		writeErr = err
	}
	return distinct.Load(), writeErr
}

// renderRange leaves the range's output open if it fails, so that the writer
// cannot go on past the gap.
func renderRange(keys *keyRange, records *Records, out *Output, render Renderer) error {
	records.start(keys)
	out.chunks = keys.output
	if err := render(records, out); err != nil {
		return err
	}
	if err := records.err(); err != nil {
		return err
	}
	if len(out.Bytes) == 0 || out.send() {
		close(keys.output)
	}
	return nil
}

// writeInOrder returns nil when ctx ends: the goroutine at fault has the error.
func writeInOrder(ctx context.Context, ranges <-chan *keyRange, free *sync.Pool, merge Merge) error {
	for keys := range ranges {
		for open := true; open; {
			var chunk []byte
			select {
			case chunk, open = <-keys.output:
			case <-ctx.Done():
				return nil
			}
			if ctx.Err() != nil {
				return nil //nolint:nilerr // see above
			}
			if open {
				if err := merge.Write(chunk); err != nil {
					return err
				}
				free.Put(&chunk)
			}
		}
		if merge.Progress != nil {
			merge.Progress(keys.decoded)
		}
	}
	return nil
}

func send(ctx context.Context, to chan<- *keyRange, keys *keyRange) bool {
	select {
	case to <- keys:
		return true
	case <-ctx.Done():
		return false
	}
}

func decodedSize(runs []Run) (size int64) {
	for _, run := range runs {
		size += run.Decoded
	}
	return size
}
