package jsonl

import (
	"bytes"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// PickInLines returns the member that a request picks in a text whose lines may be objects, or "".
func PickInLines(head []byte, request record.Request) (string, error) {
	var objects [][]byte
	for line := range bytes.Lines(head) {
		if len(objects) < sampleSize && line[0] == '{' {
			objects = append(objects, line)
		}
	}
	if len(objects) == 0 {
		return "", nil
	}
	return pick(sampleOf(objects, true), request)
}

// A MemberFinder finds one member in lines, for one goroutine.
type MemberFinder struct{ walker walker }

// NewMemberFinder returns the finder for the records of a batch.
func NewMemberFinder(member string, batch *record.Batch) *MemberFinder {
	f := &MemberFinder{walker{oneLine: true, stopsAtFirst: true}}
	f.walker.lookFor([]string{member}, batch)
	return f
}

// AppendValues appends the member's value in each of the batch's records. A line that does not
// start like an object has none.
func (f *MemberFinder) AppendValues(values []scan.Span) []scan.Span {
	w, lines := &f.walker, f.walker.batch.Records
	w.text = w.batch.Text[:lines[len(lines)-1].End]
	w.build(w.text, int(lines[0].Start))
	next := 0
	for _, line := range lines {
		value := record.Missing
		if byteAt(w.text, int(line.Start)) == '{' {
			var end int
			var err error
			end, next, err = w.walkValue(int(line.Start), next)
			if err == nil && end <= int(line.End) && w.found[0] != null {
				value = w.found[0]
			}
		}
		values = append(values, value)
	}
	return values
}
