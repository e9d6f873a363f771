package tally

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/beamtally/beamtally/fault"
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
	c := &runs.content
	c.Aside, c.AsideIsWhole = c.Totals.Table, c.Schema.Records
	c.Schema.Name, c.Totals, c.Summed = "", Totals{}, false
	return part, runs
}

// checkAside refuses to compare records by what means different things in their files, set aside or not.
func (c *content) checkAside(byNumber bool) error {
	both := c.Totals.Table
	both.Add(c.Aside)
	switch {
	case c.AsideIsWhole && both.Unlike != "":
		return fault.Input("%s and %s differ in their format, separator, header or columns, so their whole records cannot be compared; name the fields to compare", both.File, both.Unlike)
	case both.Converted != "" && (c.AsideIsWhole || c.Schema.Records && len(c.Schema.Reads.Fields) == 0):
		return fault.Input("one of %s and %s is a result whose cells were written anew in a given format, so their whole records cannot be compared; name the fields to compare", both.File, both.Converted)
	case byNumber && both.Reordered != "":
		return fault.Input("%s and %s have different columns, so a field's number means different things; give it by name", both.File, both.Reordered)
	}
	return nil
}
