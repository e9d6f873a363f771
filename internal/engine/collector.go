package engine

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/beamtally/beamtally/io/storage"
)

const (
	runSize = int64(unsafe.Sizeof(Run{}))
	// maxHeldRuns bounds the scratch runs that a collector lists at a time, and
	// maxJobRuns those of a whole job, each of which costs an open.
	maxHeldRuns = 32 << 10
	maxJobRuns  = 1 << 20
)

// A Collector makes tables and gathers their runs. It is safe for concurrent use.
type Collector struct {
	ctx         context.Context
	config      Config
	shares      int
	tableMemory int64
	chunks      *buffers
	mayPile     bool

	mu         sync.Mutex
	inlineLeft int64
	inline     []partRun
	spills     []spill
	// compacting lets one goroutine at a time use the memory for merging.
	compacting sync.Mutex
}

type partRun struct {
	part int
	Run
}

// spill is the runs of one scratch file.
type spill []partRun

func (s spill) size() int64 { return s[len(s)-1].Offset + s[len(s)-1].Size }

// NewCollector returns a collector for one of a job's shares, which divide its
// allowance of inline runs. Each of config.Workers goroutines may have one table.
func NewCollector(ctx context.Context, config Config, shares int) *Collector {
	inline := config.inline() / int64(shares)
	return &Collector{
		ctx: ctx, config: config, shares: shares, chunks: newChunks(),
		tableMemory: config.working() / int64(config.Workers()),
		inlineLeft:  inline,
		// With less memory, piles would soon have to be sorted after all.
		mayPile: config.Unordered && config.Parts == 1 && inline >= 4*firstPileSize,
	}
}

// NewTable returns a table whose keys become runs.
func (c *Collector) NewTable() *Table {
	if !c.mayPile {
		table := newTable(c.tableMemory, c.collect)
		table.mayAppend = true
		return table
	}
	table := newTable(min(c.tableMemory, pilingMemory), c.collect)
	table.mayAppend, table.piler, table.fullMemory = true, newPiler(c), c.tableMemory
	return table
}

// NewRewritingTables returns a table whose keys are not counted as they are. rewrite gets
// each distinct one, and puts what it stands for into the final table. That costs once
// for each key, where rewriting the text would cost for each occurrence.
func (c *Collector) NewRewritingTables(rewrite func(key []byte, count int64)) (first, final *Table) {
	final = newTable(c.tableMemory/2, c.collect)
	first = newTable(c.tableMemory/2, func(s *store) error {
		s.each(func(key []byte, count int64, _ []byte) { rewrite(key, count) })
		return final.Err()
	})
	first.next = final
	return first, final
}

func (c *Collector) collect(s *store) error {
	// The store's headers outweigh those of a run, so this is an upper bound.
	bound := int64(len(s.bytes)-len(s.entries)*(keyHeader-lengthAt)) + int64(min(c.config.Parts, len(s.entries)))*runSize
	if c.takeInline(bound) || c.config.Scratch == "" {
		return c.keepInline(s, bound)
	}
	return c.spill(s, bound)
}

// takeInline takes so many bytes of the allowance, if it has them.
func (c *Collector) takeInline(size int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if size > c.inlineLeft {
		return false
	}
	c.inlineLeft -= size
	return true
}

// addInline keeps some runs, and gives back what they have not used of the allowance.
func (c *Collector) addInline(unused int64, runs ...partRun) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inline, c.inlineLeft = append(c.inline, runs...), c.inlineLeft+unused
}

// encodeParts encodes each part that has keys, one run after another. It can be repeated.
func (c *Collector) encodeParts(s *store, blockSize int, buffer []byte, drain func([]byte) ([]byte, error)) (runs []partRun, _ []byte, err error) {
	var offset int64
	for part, entries := range s.byPart(c.config.Parts, c.config.Group) {
		if len(entries) == 0 {
			continue
		}
		var run Run
		if run, buffer, err = s.encode(entries, blockSize, buffer, drain); err == nil {
			buffer, err = drain(buffer)
		}
		if err != nil {
			return nil, nil, err
		}
		run.Offset, offset = offset, offset+run.Size
		runs = append(runs, partRun{part, run})
	}
	return runs, buffer, nil
}

func (c *Collector) keepInline(s *store, size int64) error {
	keep := func(buffer []byte) ([]byte, error) { return buffer, nil }
	runs, data, err := c.encodeParts(s, blockSize, allocate[byte](int(size))[:0], keep)
	for i := range runs {
		runs[i].Data = data[runs[i].Offset:][:runs[i].Size]
	}
	c.addInline(0, runs...)
	return err
}

func (c *Collector) spill(s *store, size int64) error {
	var runs spill
	err := writeScratch(c.ctx, c.config, size, func(path storage.Path, w io.Writer) error {
		var rest []byte
		var err error
		chunk := c.chunks.get()
		defer c.chunks.put(chunk)
		runs, rest, err = c.encodeParts(s, scratchBlockSize, chunk, func(buffer []byte) ([]byte, error) {
			if len(buffer) < chunkSize {
				return buffer, nil
			}
			_, err := w.Write(buffer)
			return buffer[:0], err
		})
		for i := range runs {
			runs[i].File = path
		}
		if err == nil {
			_, err = w.Write(rest)
		}
		return err
	})
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.spills = append(c.spills, runs)
	c.mu.Unlock()
	// With fewer files at a time, each new one would rewrite all before it.
	const leastFiles = 6
	return c.compact(max(maxHeldRuns, leastFiles*c.config.Parts))
}

// compact merges scratch files until they hold at most limit runs, or are one. It
// takes the smaller ones, so a record is rewritten only a few times.
func (c *Collector) compact(limit int) error {
	c.compacting.Lock()
	defer c.compacting.Unlock()
	var share fileShare
	defer share.release()
	for {
		chosen := c.takeSpills(limit, &share)
		if chosen == nil {
			return nil
		}
		merged, err := c.mergeSpills(chosen)
		if err != nil {
			return err
		}
		for _, file := range chosen {
			removeScratch(c.ctx, c.config, file[0].File)
		}
		c.mu.Lock()
		c.spills = append(c.spills, merged)
		c.mu.Unlock()
	}
}

func (c *Collector) takeSpills(limit int, share *fileShare) (chosen []spill) {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := 0
	for _, file := range c.spills {
		held += len(file)
	}
	if held <= limit || len(c.spills) < 2 {
		return nil
	}
	slices.SortFunc(c.spills, func(a, b spill) int { return cmp.Compare(a.size(), b.size()) })
	n := len(c.spills)
	if held < 2*limit {
		n = max(n*3/4, 2)
	}
	largest := make([]Run, n)
	for i, file := range c.spills[:n] {
		largest[i] = slices.MaxFunc(file, func(a, b partRun) int { return cmp.Compare(a.LargestBlock, b.LargestBlock) }).Run
		largest[i].Decoded = max(largest[i].Decoded, minReadSize)
	}
	n = share.take(c.config.besideTables().fanIn(largest))
	chosen, c.spills = c.spills[:n], slices.Clone(c.spills[n:])
	return chosen
}

// mergeSpills goes through the parts in order, so each file is opened only once.
func (c *Collector) mergeSpills(spills []spill) (merged spill, err error) {
	files, err := c.config.Storage.FileSystem(c.config.Scratch)
	if err != nil {
		return nil, err
	}
	var size int64
	for _, file := range spills {
		size += file.size()
	}
	err = writeScratch(c.ctx, c.config, size, func(path storage.Path, w io.Writer) error {
		byPart := make([][]Run, c.config.Parts)
		for _, file := range spills {
			stream, err := files.Open(c.ctx, storage.Info{Path: file[0].File}, 0, file.size())
			if err != nil {
				return err
			}
			defer stream.Close()
			for _, run := range file {
				run.stream = stream
				byPart[run.part] = append(byPart[run.part], run.Run)
			}
		}
		merged = nil
		var offset int64
		for part, runs := range byPart {
			if len(runs) == 0 {
				continue
			}
			run, err := mergeToRun(c.ctx, c.config.besideTables(), runs, writeTo(w))
			if err != nil {
				return err
			}
			run.File, run.Offset, offset = path, offset, offset+run.Size
			merged = append(merged, partRun{part, run})
		}
		return nil
	})
	return merged, err
}

// HasInlineRuns reports whether Take would free memory.
func (c *Collector) HasInlineRuns() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.inline) > 0
}

// Take removes and returns the runs so far, indexed by part. No table may be in use.
func (c *Collector) Take() ([][]Run, error) {
	if err := c.compact(maxJobRuns / c.shares); err != nil {
		return nil, err
	}
	byPart := make([][]Run, c.config.Parts)
	for _, runs := range append(c.spills, c.inline) {
		for _, run := range runs {
			byPart[run.part] = append(byPart[run.part], run.Run)
		}
	}
	c.spills, c.inline = nil, nil
	return byPart, nil
}
