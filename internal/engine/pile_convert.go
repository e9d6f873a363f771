package engine

import (
	"cmp"
	"context"
	"iter"
	"slices"
)

// newConverter returns the collector for runs that take the place of others. Those are still held, and a second pass
// may make runs too.
func newConverter(ctx context.Context, whole Config, mayPile bool) *Collector {
	config := whole.divided(4)
	config.Parts = 1
	collector := NewCollector(ctx, config, max(whole.Parts, 1))
	collector.mayPile = mayPile
	return collector
}

// pileSorted returns runs with piles in place of the sorted ones, if those are few beside the piles that there are.
func pileSorted(ctx context.Context, whole Config, runs []Run) ([]Run, error) {
	sorted := slices.DeleteFunc(slices.Clone(runs), Run.isPile)
	if len(sorted) == 0 || 4*decodedSize(sorted) > decodedSize(runs) || slices.ContainsFunc(sorted, Run.isInFile) {
		return runs, nil
	}
	collector := newConverter(ctx, whole, true)
	table := collector.NewTable()
	table.appends = true
	put := func(records *Records, _ *Output) error {
		for records.Next() {
			table.PutRecord(records.Key, records.Count, records.Payload)
		}
		return nil
	}
	_, err := mergeRuns(ctx, whole, sorted, Merge{Serial: true, keepsExcluded: true, NewRenderer: func() Renderer { return put }})
	if err = cmp.Or(err, table.Flush()); err != nil {
		return nil, err
	}
	return collector.takeInto(slices.DeleteFunc(slices.Clone(runs), func(run Run) bool { return !run.isPile() }))
}

// sortPiles returns runs with sorted ones in place of the piles. Of those it takes only the keys below a bound, if that is set.
func sortPiles(ctx context.Context, whole Config, runs []Run, below string) ([]Run, error) {
	if !slices.ContainsFunc(runs, Run.isPile) {
		return runs, nil
	}
	collector := newConverter(ctx, whole, false)
	err := shareBuckets(ctx, whole.Workers(), func(buckets iter.Seq[int]) error {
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
	return collector.takeInto(slices.DeleteFunc(slices.Clone(runs), Run.isPile))
}

// takeInto appends the runs of the only part.
func (c *Collector) takeInto(runs []Run) ([]Run, error) {
	byPart, err := c.Take()
	if err != nil {
		return nil, err
	}
	return append(runs, byPart[0]...), nil
}

func (r Run) putBucket(bucket int, below string, table *Table) {
	for _, page := range r.Pile.Pages[bucket] {
		for p := piled(page.In(r.Data)); len(p) > 0; p = p[p.size(r.Payloads):] {
			var payload []byte
			if r.Payloads {
				payload = p.payload()
			}
			if below == "" || string(p.key()) < below {
				table.PutRecord(p.key(), p.count(), payload)
			}
		}
	}
}
