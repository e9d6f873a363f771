package engine

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Recount is a second pass, which files merged records under new keys: to order
// them by something else, or to settle what only the whole input can tell.
type Recount struct {
	// These are as in [Config], for the new keys.
	Parts, Group int
	Unordered    bool
	// MinCount and SerialBelow are as in [Merge].
	MinCount    int64
	SerialBelow string
	// Serial makes one visitor see all records, and Grouped all those of a group of the old keys.
	Serial, Grouped bool
	// AnyOrder lets the records come in no order. Those below SerialBelow still come first, and in order.
	AnyOrder bool
	// NewVisitor is called once for each goroutine. The visitor gets ranges of
	// records, in ascending order unless AnyOrder is set, and puts what they become into the table.
	NewVisitor func(into *Table) func(*Records) error
	// Finish, if set, may put more keys once all records have been visited.
	Finish func() error
}

// Recount runs a second pass over r. It returns the new runs by part, and the totals
// of the old ones.
func (r Runs) Recount(ctx context.Context, pass Recount) (byPart [][]Run, totals Totals, err error) {
	// The first pass's inline runs are still held, so these get half as much too.
	whole := r.Config
	r.Config = whole.divided(2)
	config := r.Config
	config.Parts, config.Group, config.Unordered = pass.Parts, pass.Group, pass.Unordered
	collector := NewCollector(ctx, config, max(whole.Parts, 1))

	err = whole.WithAllowance(ctx, r.Size(), func() error {
		var tables []*Table
		totals, err = r.Merge(ctx, Merge{anyOrder: pass.AnyOrder && !pass.Grouped, Serial: pass.Serial, SerialBelow: pass.SerialBelow, Group: whole.Group * oneIf(pass.Grouped), MinCount: pass.MinCount, NewRenderer: func() Renderer {
			table := collector.NewTable()
			tables = append(tables, table)
			visit := pass.NewVisitor(table)
			return func(records *Records, _ *Output) error {
				if err := visit(records); err != nil {
					return err
				}
				return table.Err()
			}
		}})
		if err == nil && pass.Finish != nil {
			err = pass.Finish()
		}
		if err != nil {
			return err
		}
		var flushes errgroup.Group
		for _, table := range tables {
			flushes.Go(table.Flush)
		}
		if err := flushes.Wait(); err != nil {
			return err
		}
		byPart, err = collector.Take()
		return err
	})
	return byPart, totals, err
}
