// Package progress shows how far long work has come, on a terminal.
package progress

import (
	"io"
	"sync/atomic"
)

// The work done in this process, in bytes. Workers on other machines count too,
// but nobody looks.
var (
	// Read counts input as it is stored.
	Read atomic.Int64
	// ToMerge grows as each part is begun.
	ToMerge atomic.Int64
	// Merged grows as the parts are written.
	Merged atomic.Int64
	// PartsBegun is not in bytes, but in parts.
	PartsBegun atomic.Int64
)

// A Reader counts what passes through it, for itself and in [Read].
type Reader struct {
	io.Reader
	Count int64
}

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.Count += int64(n)
	Read.Add(int64(n))
	return n, err
}
