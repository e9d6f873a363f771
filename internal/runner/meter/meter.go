// Package meter tells whoever has started some work how far it has come. The meter
// travels in the context, so it reaches only the workers within that process.
package meter

import (
	"context"
	"io"
	"sync/atomic"
)

// A Meter counts work, in bytes unless it says otherwise.
type Meter struct {
	// Read counts input as it is stored.
	Read atomic.Int64
	// ToMerge grows as each part is begun, and Merged as the parts are written.
	ToMerge, Merged atomic.Int64
	// PartsBegun counts parts.
	PartsBegun atomic.Int64
	// BeforePrinting, if set, is called before a result goes to standard output.
	BeforePrinting func()
}

type key struct{}

// With returns a context whose work m counts.
func With(ctx context.Context, m *Meter) context.Context { return context.WithValue(ctx, key{}, m) }

// Of returns the meter of ctx, or one that nobody looks at.
func Of(ctx context.Context) *Meter {
	if m, ok := ctx.Value(key{}).(*Meter); ok {
		return m
	}
	return &Meter{}
}

// A Reader counts what passes through it, for itself and in a meter.
type Reader struct {
	io.Reader
	Meter *Meter
	Count int64
}

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.Count += int64(n)
	r.Meter.Read.Add(int64(n))
	return n, err
}
