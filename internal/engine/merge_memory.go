package engine

const (
	// The decoded size of a key range. Small ranges share a merge out evenly and
	// stay in the cache. Large ones waste less on the blocks that straddle their ends.
	minRangeSize = 128 << 10
	maxRangeSize = 1 << 20
	// The size of one read from a scratch file.
	minReadSize = 16 << 10
	maxReadSize = 256 << 10
	// readsPerRun is the least memory that a merge needs for each scratch run.
	readsPerRun = 4
)

// fanIn returns how many of the first runs can be read together in memory.
func (c Config) fanIn(runs []Run) int {
	left := c.working()
	for n, run := range runs {
		left -= min(readsPerRun*int64(max(run.LargestBlock, minReadSize)), run.Decoded)
		if run.LargestBlock > maxReadSize { // such a buffer is not used again, and waits for a collection
			left -= int64(run.LargestBlock)
		}
		if n >= 2 && left < 0 {
			return n
		}
	}
	return len(runs)
}

// mergeSizes is how a merge divides its memory.
type mergeSizes struct {
	workers   int
	readSize  int
	rangeSize int64
}

// mergeSizes gives each run a read, and the rest of the memory to the ranges under
// way: one for each worker, one that is being cut and one that is being written.
func (c Config) mergeSizes(runs []Run, serial bool) mergeSizes {
	size, count := decodedSize(runs), int64(len(runs)+1)
	read := min(max(c.working()/readsPerRun/count, minReadSize), maxReadSize)
	// A range is held both as blocks and as output.
	forRanges := max(c.working()-read*count, c.working()/2) / 2
	// Each range looks into a block of every run, which must not be most of its work.
	least := max(minRangeSize, count*scratchBlockSize)
	workers := min(int64(c.Workers()), size/minRangeSize+1, max(forRanges/least-2, 2))
	// A worker holds a huge record as a block, as a key and as output, and leaves as much garbage.
	const copies = 4
	for _, run := range runs {
		workers = min(workers, max(forRanges/copies/int64(run.LargestBlock+1), 1))
	}
	if serial {
		workers = 1
	}
	wanted := min(size/8, forRanges) / (workers + 2)
	return mergeSizes{int(workers), int(read), max(min(wanted, maxRangeSize), least)}
}
