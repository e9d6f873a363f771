package blocks

import "context"

// hugeBlock is a size that only a long record gives a block.
const hugeBlock = 2 * defaultBlockSize

// turns holds a buffer for each huge block that may be in use.
type turns chan []byte

type turnsKey struct{}

// WithTurns returns a context in which only n huge blocks are in use at a time, since each takes several
// times its size. Whoever uses such a block must not wait for a goroutine that reads another.
func WithTurns(ctx context.Context, n int) context.Context {
	buffers := make(turns, n)
	for range n {
		buffers <- nil
	}
	return context.WithValue(ctx, turnsKey{}, buffers)
}

// withoutTurns is for a second read by the user of a block.
func withoutTurns(ctx context.Context) context.Context {
	return context.WithValue(ctx, turnsKey{}, turns(nil))
}

// awaitTurn returns text, which is to become that of the block, in a buffer in which it may grow.
func (b *Block) awaitTurn(ctx context.Context, text []byte) ([]byte, error) {
	if len(text) < hugeBlock || b.turn != nil {
		return text, nil
	}
	buffers, _ := ctx.Value(turnsKey{}).(turns)
	if buffers == nil {
		return text, nil
	}
	select {
	case buffer := <-buffers:
		b.Text, b.usual, b.turn = nil, text, buffers
		return append(buffer[:0], text...), nil
	case <-ctx.Done():
		return text, ctx.Err()
	}
}

func (b *Block) endTurn() {
	if b.turn != nil {
		b.turn <- b.Text
		b.Text, b.usual, b.turn = b.usual, nil, nil
	}
}
