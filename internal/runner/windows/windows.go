// Package windows tells what a collection's windowing allows a transform to do.
package windows

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window/trigger"
)

// IsBatch reports whether all of col comes out of a grouping together, and once.
func IsBatch(col beam.PCollection) bool {
	return col.WindowingStrategy().Fn.Kind == window.GlobalWindows && IsWhole(col)
}

// IsFixed is [IsBatch] for each of col's fixed windows.
func IsFixed(col beam.PCollection) bool {
	return col.WindowingStrategy().Fn.Kind == window.FixedWindows && IsWhole(col)
}

// IsWhole reports whether each window of col is the same for all keys, and comes out
// of a grouping once. Only then can one step see all keys of a window.
func IsWhole(col beam.PCollection) bool {
	strategy := col.WindowingStrategy()
	return strategy.Fn.Kind != window.Sessions && !firesAgain(strategy)
}

// Repeats reports whether the panes of col may hold what earlier ones held.
func Repeats(col beam.PCollection) bool {
	strategy := col.WindowingStrategy()
	return strategy.AccumulationMode == window.Accumulating && firesAgain(strategy)
}

func firesAgain(strategy *window.WindowingStrategy) bool {
	switch strategy.Trigger.(type) {
	case nil, trigger.DefaultTrigger, *trigger.DefaultTrigger:
		return strategy.AllowedLateness > 0 && strategy.Fn.Kind != window.GlobalWindows
	}
	return true
}
