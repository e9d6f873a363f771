package ahead

import (
	"math"
	"runtime"
	"runtime/debug"
)

// Memory returns how much work that is done ahead may hold: a quarter of the garbage collector's limit, which
// the commands set by their budget.
func Memory() int64 { return min(debug.SetMemoryLimit(-1), math.MaxInt64/2) / 4 }

// Most returns how many calls that compute, and each hold so much memory, are worth having under way. It may be 0.
func Most(memory int64) int64 { return min(2*int64(runtime.GOMAXPROCS(0)), Memory()/memory) }
