package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/beamtally/beamtally/io/record/scan"
)

// Runs is what is known of one part: sorted runs that may share keys.
type Runs struct {
	List   []Run
	Config Config
}

// Totals is what a merge has gone through.
type Totals struct {
	// Distinct is the number of keys, and Counted the sum of their counts.
	Distinct, Counted int64
}

// Size returns about how large the records are when written out.
func (r Runs) Size() int64 { return decodedSize(r.List) }

// MergeSmall returns r with its small inline runs merged into one. A run takes part
// only beside as much other data, so no record is merged over and over.
func (r Runs) MergeSmall(ctx context.Context) (Runs, error) {
	const small = 1 << 20
	weight := func(run Run) int64 { return run.Decoded + small*int64(oneIf(run.isInFile() || run.isPile())) }
	slices.SortFunc(r.List, func(a, b Run) int { return cmp.Compare(weight(a), weight(b)) })
	n, size := 0, int64(0)
	for ; n < len(r.List) && size+weight(r.List[n]) < small && weight(r.List[n]) <= max(2*size, blockSize); n++ {
		size += r.List[n].Decoded
	}
	if n < 2 {
		return r, nil
	}
	var data []byte
	merged, err := mergeToRun(ctx, r.Config, r.List[:n], func(blocks []byte) error {
		data = append(data, blocks...)
		return nil
	})
	merged.Data = data
	r.List = slices.Replace(r.List, 0, n, merged)
	return r, err
}

// Merge goes through the records in key order. Runs too many for one pass are first
// merged in groups.
func (r Runs) Merge(ctx context.Context, merge Merge) (_ Totals, err error) {
	if merge.anyOrder && slices.ContainsFunc(r.List, Run.isPile) {
		if r.List, err = pileSorted(ctx, r.Config, r.List); err != nil {
			return Totals{}, err
		}
		if r.canSumPiles() {
			return r.sumPiles(ctx, merge)
		}
	}
	scratch := scratchFiles{config: r.Config}
	defer scratch.close(ctx)
	runs, err := scratch.narrow(ctx, r.List)
	if err != nil {
		return Totals{}, err
	}
	return mergeRuns(ctx, r.Config, runs, merge)
}

// mergeToRun merges runs into the blocks of a single one.
func mergeToRun(ctx context.Context, config Config, runs []Run, write func([]byte) error) (Run, error) {
	merged, _, err := mergeWithTotals(ctx, config, runs, write)
	return merged, err
}

func mergeWithTotals(ctx context.Context, config Config, runs []Run, write func([]byte) error) (Run, Totals, error) {
	merged := Run{Payloads: runs[0].Payloads}
	var encoders []*encoder
	totals, err := mergeRuns(ctx, config, runs, Merge{Write: write, keepsExcluded: true, NewRenderer: func() Renderer {
		e := &encoder{Run: merged, blockSize: scratchBlockSize}
		encoders = append(encoders, e)
		return e.render
	}})
	for _, e := range encoders {
		merged.Size, merged.Decoded = merged.Size+e.Size, merged.Decoded+e.Decoded
		merged.LargestBlock = max(merged.LargestBlock, e.LargestBlock)
	}
	return merged, totals, err
}

func (e *encoder) render(records *Records, out *Output) error {
	var previous []byte
	for e.buffer = out.Bytes; records.Next(); {
		shared := commonPrefix(previous, records.Key)
		e.add(records.Key, shared, records.Count, records.Payload)
		previous = scan.AppendBytes(previous[:shared], records.Key[shared:])
		if e.atBlockEnd() {
			out.Bytes = e.buffer
			if !out.Proceed() {
				return nil
			}
			e.buffer = out.Bytes
		}
	}
	e.endBlock()
	out.Bytes = e.buffer
	return nil
}
