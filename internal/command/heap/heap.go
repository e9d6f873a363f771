// Package heap puts off a command's first garbage collection. It imports so little that it is initialised before
// Beam and the storage clients, whose initialisers would otherwise cause two.
package heap

import (
	"runtime"
	"runtime/debug"
)

func init() { CollectFrom(32 << 20) }

// CollectFrom has the first collection wait for a heap of about so many bytes. Later ones come as usual.
func CollectFrom(size int) {
	// The runtime's least goal is 4 MiB at the usual percentage. The cleanup runs after the first collection.
	const usual, leastGoal = 100, 4 << 20
	debug.SetGCPercent(size / leastGoal * usual)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
