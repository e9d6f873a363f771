package jsonl

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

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
type MemberFinder struct {
	walker walker
	// plainName is set if the member's name could not be mistaken for what stands between two strings.
	plainName bool
}

// NewMemberFinder returns the finder for the records of a batch.
func NewMemberFinder(member string, batch *record.Batch) *MemberFinder {
	f := &MemberFinder{walker{oneLine: true, stopsAtFirst: true}, !strings.ContainsAny(member, ":,")}
	f.walker.lookFor([]string{member}, batch)
	return f
}

// AppendValues appends the member's value in each of the batch's records. A line that does not
// start like an object has none.
func (f *MemberFinder) AppendValues(values []scan.Span) []scan.Span {
	w, lines := &f.walker, f.walker.batch.Records
	w.text = w.batch.Text[:lines[len(lines)-1].End]
	for ; f.plainName && len(lines) > 0; lines = lines[1:] {
		value := w.findPlain(lines[0])
		if value == record.Missing {
			break
		}
		values = append(values, value)
	}
	if len(lines) == 0 {
		return values
	}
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

var structure, stringEnds = scan.NewClasses(`{}[]:\`), scan.NewClasses(`"\`)

// findPlain needs no index. It finds a string without escapes if no bracket or backslash comes before it, as in
// most logs. Otherwise the value is missing.
func (w *walker) findPlain(line scan.Span) scan.Span {
	text := w.text[:line.End]
	if byteAt(text, int(line.Start)) != '{' {
		return record.Missing
	}
	sieve := w.root.sieve
	for from := int(line.Start) + 1; from < len(text); from += scan.Stride {
		for mask := structure.First(text[from:]); mask != 0; mask &= mask - 1 {
			at := from + bits.TrailingZeros64(mask)
			if at >= 3 && sieve.refuses(binary.LittleEndian.Uint32(text[at-3:at+1])) {
				continue
			}
			if text[at] != ':' || at < 8 || isSpace(text[at-1]) {
				return record.Missing
			}
			if n := w.root.within.endingAt(text[:at], binary.LittleEndian.Uint64(text[at-8:])); n != nil && len(n.fields) > 0 {
				return plainStringAt(text, skipSpace(text, at+1))
			}
		}
	}
	return record.Missing
}

func plainStringAt(text []byte, open int) scan.Span {
	if byteAt(text, open) != '"' {
		return record.Missing
	}
	end := open + 1 + stringEnds.Skip(text[open+1:])
	if byteAt(text, end) != '"' {
		return record.Missing
	}
	return record.SpanOf(open+1, end)
}
