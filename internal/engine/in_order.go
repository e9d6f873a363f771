package engine

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

// PieceSize is the least that a piece of [Config.InOrder] may render before it has to wait for its turn.
const PieceSize = 8 << 20

// InOrder renders so many pieces side by side. write gets their bytes in order, on the caller's goroutine.
func (c Config) InOrder(ctx context.Context, pieces int, render func(ctx context.Context, piece int, out *Output) error, write func([]byte) error) error {
	workers := min(c.Workers(), max(int(c.working()/(2*PieceSize)), 1))
	// A piece that is done waits for those before it. With memory to spare, others keep the cores busy meanwhile.
	if c.working() >= int64(workers)*64*PieceSize {
		workers *= 2
	}
	// Records grow when they are unpacked or converted.
	const mostGrowth = 8
	room := min(max(c.working()/int64(2*workers), PieceSize), mostGrowth*PieceSize)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, working := errgroup.WithContext(ctx)
	toWrite, chunks := make(chan *keyRange, workers-1), newChunks()
	group.Go(func() error {
		defer close(toWrite)
		for piece := range pieces {
			slot := &keyRange{output: make(chan []byte, room/chunkSize+1)}
			if !send(working, toWrite, slot) {
				return working.Err()
			}
			group.Go(func() error {
				out := &Output{Bytes: chunks.get(), done: working.Done(), chunks: slot.output, free: chunks}
				err := render(working, piece, out)
				if err == nil && (len(out.Bytes) == 0 || out.send()) {
					chunks.put(out.Bytes)
					close(slot.output)
				}
				return err
			})
		}
		return nil
	})
	err := writeInOrder(working, toWrite, chunks, chunks, Merge{Write: write})
	if err != nil {
		cancel()
	}
	return cmp.Or(err, group.Wait(), ctx.Err())
}
