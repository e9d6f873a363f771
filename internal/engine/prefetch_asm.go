//go:build amd64 && !purego

package engine

// prefetch starts loading the memory at each offset from base.
//
//go:noescape
func prefetch(base *byte, offsets []uint32)
