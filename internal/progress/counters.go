// Package progress shows how far long work has come, on a terminal.
package progress

import "sync/atomic"

// The work done in this process, in bytes. Workers on other machines count too,
// but nobody looks.
var (
	// Read counts input as it is stored.
	Read atomic.Int64
	// PartsBegun and ToMerge grow as each part is begun, and Merged as it is written.
	PartsBegun, ToMerge, Merged atomic.Int64
)
