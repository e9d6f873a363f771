package engine

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
)

// sortPiles returns runs with sorted ones in place of the piles. Of those it takes only the keys below a bound, if that is set.
func sortPiles(ctx context.Context, whole Config, runs []Run, below string) ([]Run, error) {
	if !slices.ContainsFunc(runs, Run.isPile) {
		return runs, nil
	}
	// The piles are still held, and a second pass may make runs too.
	config := whole.divided(4)
	config.Parts, config.Unordered = 1, false
	collector := NewCollector(ctx, config, max(whole.Parts, 1))
	err := shareBuckets(ctx, config.Workers(), func(buckets iter.Seq[int]) error {
		table := collector.NewTable()
		for bucket := range buckets {
			for _, run := range runs {
				if run.isPile() && (below == "" || run.mayHaveBelow(below)) {
					run.putBucket(bucket, below, table)
				}
			}
		}
		return table.Flush()
	})
	if err != nil {
		return nil, err
	}
	byPart, err := collector.Take()
	if err != nil {
		return nil, err
	}
	return append(slices.DeleteFunc(slices.Clone(runs), Run.isPile), byPart[0]...), nil
}

func (r Run) putBucket(bucket int, below string, table *Table) {
	for _, page := range r.Pile.Pages[bucket] {
		for p := piled(page.In(r.Data)); len(p) > 0; p = p[p.size(r.Payloads):] {
			switch {
			case below != "" && string(p.key()) >= below:
			case r.Payloads:
				table.PutFirst(p.key(), p.count(), binary.BigEndian.Uint64(p.payload()), p.payload()[positionSize:])
			default:
				table.Put(p.key(), p.count())
			}
		}
	}
}
