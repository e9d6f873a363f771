// Package jsonl is the format of JSON records: one value for each line, values one after another
// across lines, or the elements of one top-level array.
//
// A record that spans lines is given on one, without its indentation.
//
// A field is a path such as actor.id, or a name that holds dots. A string is given decoded, any
// other value as it is written, and null as missing.
package jsonl

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

func init() {
	gob.Register(Format{})
	gob.Register(shape{})
}

// Format is a [record.Format].
type Format struct {
	Text blocks.Settings
}

// Splittable is as for lines. If the values turn out to span lines, the range at the
// start of the file reads them all.
func (f Format) Splittable(file record.File) bool { return f.Text.Splittable(file) }

// Open returns the values that start within r.
func (f Format) Open(config storage.Config, r record.Range, request record.Request) (record.Source, error) {
	text := blocks.NewReader(config, r, f.Text, blocks.LineEnds)
	return blocks.AfterHead(text, func(head []byte, isAll bool) (record.Source, error) {
		return Continue(text, r.File, request, head, isAll)
	}), nil
}

// StartsLikeJSON reports whether a text starts with an object, or an array of such.
func StartsLikeJSON(head []byte) bool {
	at := skipSpace(head, 0)
	if byteAt(head, at) == '[' {
		at = skipSpace(head, at+1)
	}
	next := byteAt(head, skipSpace(head, at+1))
	return byteAt(head, at) == '{' && (next == '"' || next == '}')
}

// IsDocument reports whether a text is arrays of objects, or several indented objects. Its lines are then not its records.
// One object alone mostly wraps the records.
func IsDocument(head []byte) bool {
	if !StartsLikeJSON(head) {
		return false
	}
	first := skipSpace(head, 0)
	rest := head[min(skipSpace(head, skipValue(head, first)), len(head)):]
	if head[first] == '[' {
		return len(rest) == 0 || StartsLikeJSON(rest)
	}
	return (head[first+1] == '\n' || head[first+1] == '\r') && StartsLikeJSON(rest)
}

// Continue is Open for a file whose head has been read.
func Continue(text *blocks.Reader, file record.File, request record.Request, head []byte, isAll bool) (_ record.Source, err error) {
	s := &source{text: text, request: request, position: file.Position, fields: request.Fields}
	text.CheckEncoding(request.NeedsEncodingCheck())
	first := skipSpace(head, 0)
	end := skipValue(head, first)
	// Arrays that each have a line are the records themselves, unless a member of their objects is to be picked.
	s.inArray = byteAt(head, first) == '[' && (end > len(head) || skipSpace(head, end) == len(head) || bytes.IndexByte(head[first:end], '\n') >= 0 ||
		request.Pick != nil && IsDocument(head))
	firstIsLong := !isAll && end > len(head) && bytes.IndexByte(head[first:], '\n') >= 0
	if s.inArray {
		head = head[first+1:]
	}
	objects, spansLines := firstValues(head, s.inArray)
	s.oneLine = !s.inArray && !spansLines && !firstIsLong && file.Suffix() != ".json"
	if !s.oneLine {
		text.CutBy(blocks.Sequential((&cutter{inArray: s.inArray}).cut))
	}
	sample := sampleOf(objects, request.Pick != nil)
	if s.picked, err = pick(sample, request); s.picked != "" {
		s.fields = append(slices.Clip(s.fields), s.picked)
	}
	s.columns, s.found = sample.Columns, make([]atomic.Bool, len(s.fields))
	return s, err
}

// sampleSize is how many records show what the others are like.
const sampleSize = 200

// firstValues returns the first records, and reports whether any of those spans lines.
func firstValues(head []byte, inArray bool) (values [][]byte, spansLines bool) {
	w := walkers.Get().(*walker)
	defer walkers.Put(w)
	w.oneLine, w.commas = false, inArray
	w.lookFor(nil, nil)
	_ = w.walk(head, func(start, end int) error { // damage is told when it is read
		values, spansLines = append(values, head[start:end]), spansLines || bytes.IndexByte(head[start:end], '\n') >= 0
		if len(values) == sampleSize {
			return io.EOF
		}
		return nil
	})
	return values, spansLines
}

// sampleOf returns the top-level names of some objects, and if asked their values.
func sampleOf(objects [][]byte, withRows bool) record.Sample {
	const longest = 100
	sample := record.Sample{Open: true}
	for _, object := range objects {
		var row []string
		EachMember(object, func(name, value []byte) bool {
			column := string(AppendDecoded(nil, name))
			sample.Columns = record.Union(sample.Columns, []string{column})
			if at := slices.Index(sample.Columns, column); withRows && at >= 0 {
				row = append(row, make([]string, len(sample.Columns)-len(row))...)
				row[at] = string(AppendDecoded(nil, bytes.Trim(value[:min(len(value), longest)], `"`)))
			}
			return true
		})
		sample.Rows = append(sample.Rows, row)
	}
	return sample
}

// pick returns the name that a request picks, or "".
func pick(sample record.Sample, request record.Request) (string, error) {
	if request.Pick == nil {
		return "", nil
	}
	at, err := request.Pick(sample)
	if err != nil || at < 0 {
		return "", err
	}
	return sample.Columns[at], nil
}

// A cutter finds where whole values end. It blanks out the brackets of a top-level array, and of
// those that follow it as in joined files, so that each block can be walked by itself.
type cutter struct {
	inArray, isOpen bool
	walker          walker
}

// blank takes out the byte at a position between values, if it opens or closes a top-level array.
func (c *cutter) blank(text []byte, at int) bool {
	if !c.inArray || c.isOpen && text[at] != ']' || !c.isOpen && text[at] != '[' {
		return false
	}
	text[at], c.isOpen = ' ', !c.isOpen
	return true
}

func (c *cutter) cut(text []byte, atEOF bool) (size int, err error) {
	c.walker.commas, c.walker.skips = c.inArray, c.blank
	err = c.walker.walk(text, func(_, end int) error {
		if end < len(text) { // else it may be the start of a longer number
			size = end
		}
		return nil
	})
	stop, isDamage := errors.AsType[damage](err)
	if atEOF && c.isOpen && !isDamage {
		return 0, fault.Input("it ends within its array, so it is cut short")
	}
	// Damage then comes first in the next block. That is not handed out before the end of the file,
	// unless it is plain that more text would not mend it.
	if isDamage && size == 0 && bytes.IndexByte(text[stop.at:], '\n') >= 0 && !errors.Is(stop.error, errCut) {
		return len(text), nil
	}
	return size, nil
}
