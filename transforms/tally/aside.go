package tally

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/io/record"
)

func init() { register.Function2x2(setAside) }

// Aside is for runs of an input that is only compared with. They can be summed with a job's own, and
// change neither its totals nor its description. If their schema has Records, the records of both
// inputs must be alike.
func Aside(s beam.Scope, runs beam.PCollection) beam.PCollection {
	s = s.Scope("tally.Aside")
	return beam.ParDo(s, setAside, Sum(s, runs))
}

func setAside(part int, runs Runs) (int, Runs) {
	c, table := &runs.content, runs.Table()
	c.Schema.Name, c.Totals, c.Summed = "", Totals{}, false
	if c.Schema.Records {
		c.Totals.Table = record.Table{File: table.File, Position: table.Position, Shape: table.Shape}
	}
	if c.Schema.Records && !table.IsOpen() {
		c.Totals.Table.Columns = table.Columns
	}
	return part, runs
}
