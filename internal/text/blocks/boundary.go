package blocks

import (
	"bytes"

	"github.com/beamtally/beamtally/io/record/scan"
)

// A Boundary finds the places where text may be cut: right after a terminator.
type Boundary struct {
	// Either any of the bytes in ends is a terminator, or delimiter is.
	ends      string
	delimiter []byte
	// noun is what lies between two terminators.
	noun string
	// cut, if set, takes the place of terminators.
	cut func(text []byte, atEOF bool) (int, error)
}

// Sequential returns a boundary that only a read from the start of a file can find. cut gets text
// that starts with a record, and returns the size of the whole records in it. It may change them.
// It is called for one block after another, and never at once.
func Sequential(cut func(text []byte, atEOF bool) (size int, err error)) Boundary {
	return Boundary{cut: cut, noun: "record"}
}

// The boundaries after a line, and after a word.
var (
	LineEnds = Boundary{ends: "\n\r", noun: "line"}
	WordEnds = Boundary{ends: scan.WordEnds, noun: "word"}
)

// Delimiter returns the boundary after any string.
func Delimiter(delimiter string) Boundary {
	return Boundary{delimiter: []byte(delimiter), noun: "record"}
}

// IsLocal reports whether the boundary can be found from the middle of a text. It
// cannot if two matches of a delimiter can share bytes, as in ";;;".
func (b Boundary) IsLocal() bool {
	for n := 1; n < len(b.delimiter); n++ {
		if bytes.Equal(b.delimiter[:n], b.delimiter[len(b.delimiter)-n:]) {
			return false
		}
	}
	return b.cut == nil
}

// width is how many bytes it can take to recognise a terminator.
func (b Boundary) width() int { return max(len(b.delimiter), len("\r\n")) }

// reach is how far before an offset a terminator can start and still end there.
func (b Boundary) reach() int64 { return int64(max(len(b.delimiter), 1)) }

// first returns where the first terminator in text starts and ends, or -1 twice. A
// CR at the very end does not count yet, since an LF may follow.
func (b Boundary) first(text []byte) (start, end int) {
	if b.delimiter != nil {
		if start = bytes.Index(text, b.delimiter); start < 0 {
			return -1, -1
		}
		return start, start + len(b.delimiter)
	}
	switch start = b.index(withoutFinalCR(text)); {
	case start < 0:
		return -1, -1
	case bytes.HasPrefix(text[start:], []byte("\r\n")):
		return start, start + 2
	}
	return start, start + 1
}

// index is bytes.IndexAny for the ends. One vector search for each byte beats one
// plain search for all.
func (b Boundary) index(text []byte) int {
	first := -1
	for _, end := range []byte(b.ends) {
		if i := bytes.IndexByte(text, end); i >= 0 {
			first, text = i, text[:i]
		}
	}
	return first
}

// last returns where the last terminator ends, given where the first one does.
func (b Boundary) last(text []byte, firstEnd int) int {
	if b.delimiter == nil {
		// The search backwards goes a byte at a time, so vectors first skip a long line.
		const step = 4 << 10
		text = withoutFinalCR(text[firstEnd:])
		for len(text) > step && b.index(text[len(text)-step:]) < 0 {
			text = text[:len(text)-step]
		}
		return firstEnd + bytes.LastIndexAny(text, b.ends) + 1
	}
	end := firstEnd
	for { // forwards, because the leftmost of overlapping matches wins
		_, next := b.first(text[end:])
		if next < 0 {
			return end
		}
		end += next
	}
}

func withoutFinalCR(text []byte) []byte { return bytes.TrimSuffix(text, []byte{'\r'}) }

// longest returns the size of the longest stretch between terminators.
func (b Boundary) longest(text []byte) (size int) {
	if b.delimiter != nil {
		for record := range bytes.SplitSeq(text, b.delimiter) {
			size = max(size, len(record))
		}
		return size
	}
	for {
		end := bytes.IndexAny(text, b.ends)
		if end < 0 {
			return max(size, len(text))
		}
		size, text = max(size, end), text[end+1:]
	}
}
