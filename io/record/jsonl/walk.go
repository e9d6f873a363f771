package jsonl

import (
	"bytes"
	"encoding/binary"
	"encoding/json"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

const readAsLines = "\nTo read the file as plain text, add textfile.Params.Format=lines"

// A damage is what is wrong at a position of a text.
type damage struct {
	at int
	error
}

var (
	// errCut is for a value that the text, or its line, ends in.
	errCut       = fault.Input("the record is cut short, or a bracket or quote in it is not closed" + readAsLines)
	errBracket   = fault.Input("a bracket closes what it did not open" + readAsLines)
	errBackslash = fault.Input("a backslash stands outside a string" + readAsLines)
	errDeep      = fault.Limit("values are nested deeper than the limit of %d", record.MaxDepth)
)

// A level is an object or an array that is open.
type level struct {
	bracket byte
	// outer is what is looked for in the level around it.
	outer *name
}

// A walker goes through the values of a text, for one goroutine. It checks that strings end and
// brackets match, and looks at a member only where a field may be.
type walker struct {
	// oneLine is set if a value must end with its line, and commas if those part the values.
	oneLine, commas bool
	// stopsAtFirst ends the walk of a value where its first field is found.
	stopsAtFirst bool
	// skips, if set, reports whether the byte at which a value would start is none.
	skips func(text []byte, at int) bool

	index
	text []byte
	// batch takes the values that have escapes, after its text.
	batch *record.Batch
	// root stands for a record, as if that were the value of a member.
	root   name
	levels [record.MaxDepth]level
	// found holds the fields of the value that has been walked.
	found []scan.Span
}

// lookFor sets the fields, and the batch for their values.
func (w *walker) lookFor(fields []string, batch *record.Batch) {
	w.root.lookFor(namesOf(fields))
	w.found, w.batch = make([]scan.Span, len(fields)), batch
}

const byteOrderMark = "\ufeff"

// walk calls end with each top-level value. Its fields are then in the walker.
func (w *walker) walk(text []byte, end func(start, end int) error) error {
	w.text = text
	w.build(text, 0)
	for at, next := 0, 0; at < len(text); {
		start, c := at, text[at]
		var err error
		switch {
		case isSpace(c), c == ',' && w.commas, w.skips != nil && w.skips(text, at):
			at++
			continue
		case c|0x20 == '{': // which [ is too, with that bit
			at, next, err = w.walkValue(at, next)
		case bytes.HasPrefix(text[at:], []byte(byteOrderMark)): // as files that are joined have it
			at += len(byteOrderMark)
			continue
		default:
			clear(w.found)
			at, err = endOfScalar(text, at)
		}
		if err == nil {
			err = end(start, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func endOfScalar(text []byte, start int) (int, error) {
	end := skipValue(text, start)
	switch {
	case end > len(text), bytes.IndexByte(text[start:end], '\n') >= 0:
		return 0, damage{start, errCut}
	case text[start] != '"' && !json.Valid(text[start:end]):
		return 0, damage{start, fault.Input("%.40q is not JSON"+readAsLines, text[start:max(end, start+1)])}
	}
	return end, nil
}

// walkValue goes through the object or array that starts at a mark from i on. It returns its end, and
// the mark after it.
func (w *walker) walkValue(start, i int) (end, next int, err error) {
	text, marks := w.text, w.marks
	for i < len(marks) && int(marks[i]) < start {
		i++
	}
	for field := range w.found {
		w.found[field] = record.Missing
	}
	// here is the member whose value is open, and last the one whose name came last.
	here, last := unwanted, &w.root
	for depth := 0; i < len(marks); {
		at := int(marks[i])
		i++
		switch c := text[at]; {
		case c == ':':
			last = w.seeMember(here.within, i-1)
			if w.stopsAtFirst && w.found[0] != record.Missing {
				return at, i, nil
			}
		case c|0x20 == '{':
			if depth == len(w.levels) {
				return 0, i - 1, damage{at, errDeep}
			}
			w.levels[depth], depth = level{c, here}, depth+1
			here, last = last, unwanted
			if c == '[' {
				here = unwanted
			}
		case c|0x20 == '}':
			depth--
			if depth < 0 || w.levels[depth].bracket+2 != c { // as is so for both kinds of bracket
				return 0, i - 1, damage{at, errBracket}
			}
			if depth == 0 {
				return at + 1, i, nil
			}
			here, last = w.levels[depth].outer, unwanted
		case c == '"':
			continue
		case c == '\\':
			return 0, i - 1, damage{at, errBackslash}
		case w.oneLine || at >= w.broken:
			return 0, i - 1, damage{start, errCut}
		}
		if after := here.sieve.skipOthers(text, marks, i); after > i {
			i, last = after, unwanted
		}
	}
	return 0, i, damage{start, errCut}
}

// seeMember returns the name before the colon at a mark, and takes its value if that is wanted.
func (w *walker) seeMember(wanted names, colon int) *name {
	text, at := w.text, int(w.marks[colon])
	var n *name
	if at >= 8 && text[at-1] == '"' && int(w.marks[colon-1]) != at-1 {
		n = wanted.endingAt(text[:at], binary.LittleEndian.Uint64(text[at-8:]))
	} else if len(wanted) > 0 {
		n = wanted.decoded(nameBefore(text[:at]))
	}
	if n == nil {
		return unwanted
	}
	if len(n.fields) > 0 {
		value := w.valueAt(skipSpace(text, at+1))
		for _, field := range n.fields {
			w.found[field] = value
		}
	}
	return n
}
