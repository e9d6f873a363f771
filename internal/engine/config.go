// Package engine counts keys within a memory budget.
//
// Each goroutine adds keys to a [Table]. A full table is sorted and becomes one
// run for each part, which a [Collector] keeps in memory or in a scratch file. The
// [Runs] of a part are then merged into one stream of records in key order. Where
// no order is needed and memory allows, a [Pile] takes the place of a sorted run.
package engine

import (
	"context"
	"runtime"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
	"golang.org/x/sync/semaphore"

	"github.com/beamtally/beamtally/io/storage"
)

// Config says what a count may use, and how its keys are shared among parts. Zero
// stands for the default of the machine that does the work.
type Config struct {
	Parts int
	// Group, if not 0, is how many leading columns of a key pick its part.
	Group int
	// Unordered lets tables make piles. It is for keys that only a [Recount] with AnyOrder will take.
	Unordered bool
	// Memory and Inline are in bytes: for the process, and for all runs not in Scratch.
	Memory, Inline int64
	Scratch        storage.Path
	Storage        storage.Config
	Goroutines     int
}

// MinMemory is the least budget that a whole process can keep to.
const MinMemory = 64 << 20

// MaxParts keeps the list of a table's runs small beside the table.
const MaxParts = 20000

// goroutineMemory is the least budget that is worth another goroutine.
const goroutineMemory = 8 << 20

// DefaultMemory returns a quarter of what the machine or the cgroup has.
var DefaultMemory = sync.OnceValue(func() int64 {
	total := memory.TotalMemory()
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return max(int64(total/4), MinMemory)
})

func (c Config) memory() int64 {
	if c.Memory > 0 {
		return c.Memory
	}
	return DefaultMemory()
}

// working returns the memory for tables, or for a merge. A quarter of the budget is
// for inline runs, and the last eighth for buffers and the merging of scratch files.
func (c Config) working() int64 { return c.memory() * 5 / 8 }

// besideTables returns the config of a merge that works within that last eighth.
func (c Config) besideTables() Config { return c.divided(5) }

func (c Config) divided(by int64) Config {
	c.Goroutines, c.Memory, c.Inline = c.Workers(), max(c.memory()/by, 1), max(c.inline()/by, 1)
	return c
}

func (c Config) inline() int64 {
	if c.Inline > 0 {
		return c.Inline
	}
	// A runner holds a few elements for each part, in the same quarter.
	const partMemory = 2 << 10
	return max(c.memory()/4-int64(c.Parts)*partMemory, c.memory()/32)
}

// Workers returns how many goroutines share a piece of work.
func (c Config) Workers() int {
	wanted := c.Goroutines
	if wanted <= 0 {
		wanted = runtime.GOMAXPROCS(0)
	}
	// Two always fit: their buffers are small beside the process itself.
	return min(wanted, max(int(c.memory()/goroutineMemory), 2))
}

// HugeRecords returns how many goroutines may work on records of megabytes at a time.
func (c Config) HugeRecords() int {
	return min(c.Workers(), max(int(c.memory()/(8*goroutineMemory)), 2))
}

// allowance is the whole process's budget, in thousandths.
var allowance = semaphore.NewWeighted(wholeAllowance)

const wholeAllowance = 1000

// WithAllowance runs work on size bytes of data once the bundles beside it leave
// room. Large work has all cores and the whole budget, and takes its turn; small
// work runs side by side. work must not emit, or it could wait for itself.
func (c Config) WithAllowance(ctx context.Context, size int64, work func() error) error {
	// Tables and buffers take several times the size of little data.
	const expansion = 16
	need := min(size, c.memory())*expansion + goroutineMemory
	share := min(need*wholeAllowance/c.memory()+1, wholeAllowance)
	if err := allowance.Acquire(ctx, share); err != nil {
		return err
	}
	defer allowance.Release(share)
	return work()
}
