//go:build amd64 && !purego

package engine

import "unsafe"

// prefetch starts loading the memory at each offset from base, and reach bytes on.
//
//go:noescape
func prefetch(base unsafe.Pointer, offsets []uint32, reach int)
