package engine

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/cpu"
)

// chunkSize is the size at which rendered bytes are handed to the writer.
const chunkSize = 256 << 10

// newChunks leaves room for the record or block that fills a chunk.
func newChunks() *buffers { return newBuffers(chunkSize + 2*blockSize) }

// A Renderer turns the records of one key range into bytes. Each goroutine has one
// of its own, and gives it ranges in ascending order.
type Renderer func(records *Records, out *Output) error

// Merge says what is to become of merged records.
type Merge struct {
	// NewRenderer is called once for each goroutine, while no renderer runs.
	NewRenderer func() Renderer
	// Write, if set, gets the rendered bytes in key order, on the caller's goroutine.
	Write func([]byte) error
	// MinCount, if not 0, hides the keys with a lower count. They are still in the totals.
	MinCount int64
	// Serial makes one renderer see all records.
	Serial bool
	// SerialBelow gives any keys below it to one renderer. That is the first, if others are made later to share the rest.
	SerialBelow string
	// Group, if not 0, gives the keys that share so many leading columns to one renderer.
	Group int
	// Progress, if set, is told how many decoded bytes each range has taken.
	Progress func(decoded int64)

	// keepsExcluded is for a merge whose result is merged again.
	keepsExcluded bool
	// anyOrder is for renderers that write nothing, and take keys in no order.
	anyOrder bool
}

// Output collects what a [Renderer] appends to Bytes.
type Output struct {
	Bytes []byte

	done   <-chan struct{}
	chunks chan<- []byte
	free   *buffers
}

// Proceed must be called after each record. It reports whether to go on.
func (o *Output) Proceed() bool { return len(o.Bytes) < chunkSize || o.send() && o.renew() }

func (o *Output) renew() bool {
	o.Bytes = o.free.get()
	// Another core has read it last. Taking it over in one go is much faster
	// than a cache line at a time.
	clear(o.Bytes[:chunkSize])
	return true
}

func (o *Output) send() bool {
	select {
	case o.chunks <- o.Bytes:
		o.Bytes = nil
		return true
	case <-o.done:
		return false
	}
}

// mergeWorker is what one goroutine changes for each record. Another's must not
// share a cache line with it.
type mergeWorker struct {
	_       cpu.CacheLinePad
	records Records
	out     Output
	_       cpu.CacheLinePad
}

// mergeRuns merges runs that fit in memory together.
func mergeRuns(ctx context.Context, config Config, runs []Run, merge Merge) (Totals, error) {
	sizes := config.mergeSizes(runs, merge.Serial)
	reads, chunks := newBuffers(sizes.readSize), newChunks()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	toRender, toWrite := make(chan *keyRange), make(chan *keyRange, sizes.workers)
	group.Go(func() error {
		defer close(toRender)
		defer close(toWrite)
		ranges := cutter{group: merge.Group, serialBelow: merge.SerialBelow}
		defer ranges.close()
		if err := ranges.open(ctx, config.Storage, runs, reads); err != nil {
			return err
		}
		for taker := toRender; ; {
			keys, err := ranges.cut(sizes.rangeSize)
			if keys == nil {
				return err
			}
			keys.output = make(chan []byte, sizes.rangeSize/chunkSize+1)
			if !send(ctx, taker, keys) || !send(ctx, toWrite, keys) {
				return ctx.Err()
			}
			taker = cmp.Or(keys.sequel, toRender)
		}
	})

	var distinct, counted atomic.Int64
	renderers := make([]Renderer, sizes.workers)
	for i := range renderers {
		renderers[i] = merge.NewRenderer()
	}
	for _, render := range renderers {
		group.Go(func() error {
			worker := &mergeWorker{records: Records{minCount: merge.MinCount, keepsExcluded: merge.keepsExcluded}, out: Output{done: ctx.Done(), free: chunks}}
			records, out := &worker.records, &worker.out
			defer func() {
				distinct.Add(records.totals.Distinct)
				counted.Add(records.totals.Counted)
			}()
			for keys := receive(ctx, toRender); keys != nil; keys = receive(ctx, cmp.Or(keys.sequel, toRender)) {
				if err := renderRange(keys, records, out, render); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}

	writeErr := writeInOrder(ctx, toWrite, reads, chunks, merge)
	if writeErr != nil {
		cancel()
	}
	if err := group.Wait(); writeErr == nil {
		writeErr = err
	}
	return Totals{distinct.Load(), counted.Load()}, writeErr
}

// renderRange leaves the range's output open if it fails, so that the writer
// cannot go on past the gap.
func renderRange(keys *keyRange, records *Records, out *Output, render Renderer) error {
	records.start(keys)
	out.chunks = keys.output
	// Among thousands of parts, a merge is far smaller than a chunk.
	if out.Bytes == nil && keys.decoded >= minRangeSize/2 {
		out.renew()
	}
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
func writeInOrder(ctx context.Context, ranges <-chan *keyRange, reads, chunks *buffers, merge Merge) error {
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
				chunks.put(chunk)
			}
		}
		reads.put(keys.spent...)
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

// receive returns nil at the end.
func receive(ctx context.Context, from <-chan *keyRange) *keyRange {
	select {
	case keys := <-from:
		return keys
	case <-ctx.Done():
		return nil
	}
}

func decodedSize(runs []Run) (size int64) {
	for _, run := range runs {
		size += run.Decoded
	}
	return size
}
