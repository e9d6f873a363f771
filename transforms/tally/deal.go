package tally

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	register.Function2x2(underFewKeys)
	register.Function3x0(underOwnKeys)
	register.Iter1[Runs]()
}

// DealOut returns summed runs with their parts shared evenly among the workers. [Sum] places a part by its
// hash, so that of two workers one often gets both. A reshuffle from a single place goes round them in turn.
func DealOut(s beam.Scope, summed beam.PCollection) beam.PCollection {
	s = s.Scope("tally.DealOut")
	together := beam.GroupByKey(s, beam.ParDo(s, underFewKeys, needRuns(s, "tally.DealOut", summed)))
	return beam.Reshuffle(s, beam.ParDo(s, underOwnKeys, together))
}

func underFewKeys(part int, runs Runs) (int, Runs) {
	// A runner may hold a group in one message, and each part of a selection has the whole index.
	const together = 16
	runs.content.Part = part
	if runs.content.Selection != nil {
		return -1 - part, runs
	}
	return part / together, runs
}

func underOwnKeys(_ int, next func(*Runs) bool, emit func(int, Runs)) {
	for runs := (Runs{}); next(&runs); {
		emit(runs.content.Part, runs)
	}
}
