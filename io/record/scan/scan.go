// Package scan finds words, lines and numbers in text, 64 bytes at a time.
//
// It uses AVX-512 or AVX2 where the processor has those, and word-at-a-time arithmetic
// elsewhere. The purego build tag, or GODEBUG=cpu.avx2=off, selects the latter.
package scan

import (
	"bytes"
	"iter"
	"unsafe"
)

// Span is the half-open range of a word or line within a text of under 4 GiB.
type Span struct{ Start, End uint32 }

// In returns the part of text that s covers.
func (s Span) In(text []byte) []byte { return text[s.Start:s.End] }

// WordEnds holds the five bytes that end a word, the same as in Hadoop.
const WordEnds = " \t\n\r\f"

const (
	// stride is the number of bytes that one bit mask describes.
	stride = 64
	// chunk is how much text is scanned before its spans are handed on, so that
	// both are still in the first-level cache when they are used.
	chunk = 4096
	// overrun is how far mark may write beyond the positions that it reports.
	overrun = 32
)

// target selects what mark looks for.
type target int

const (
	// lineEnds marks each CR and LF.
	lineEnds target = iota
	// wordEdges marks the first byte of each word and the first byte after it.
	wordEdges
)

// A Scanner holds the buffers of one scan at a time. Its zero value is ready.
type Scanner struct {
	// marks has room for a mark on each byte of a chunk, after the start of a
	// word that the previous chunk left open.
	marks [1 + chunk + overrun]uint32
	lines [chunk]Span
}

// Words yields the words of text in batches, each valid until the next.
func (s *Scanner) Words(text []byte) iter.Seq[[]Span] {
	return func(yield func([]Span) bool) {
		open := 0
		for at := 0; at < len(text); at += chunk {
			n := open + markChunk(text, at, wordEdges, open == 1, s.marks[open:])
			// Starts and ends alternate, which is the layout of a []Span.
			words := unsafe.Slice((*Span)(unsafe.Pointer(&s.marks[0])), n/2)
			if len(words) > 0 && !yield(words) {
				return
			}
			if open = n % 2; open == 1 {
				s.marks[0] = s.marks[n-1]
			}
		}
		if open == 1 {
			yield(append(s.lines[:0], Span{s.marks[0], uint32(len(text))}))
		}
	}
}

// Lines yields the lines of text in batches, each valid until the next. LF, CRLF,
// CR and the end of the text each end a line.
func (s *Scanner) Lines(text []byte) iter.Seq[[]Span] {
	return func(yield func([]Span) bool) {
		var start uint32
		for at, areLong := 0, false; at < len(text); at += chunk {
			n, hasCR := s.markLineEnds(text, at, areLong)
			ends := s.marks[:n]
			areLong = n <= chunk/longLine && !hasCR
			lines := s.lines[:len(ends)]
			for i, end := range ends {
				lines[i] = Span{start, end}
				start = end + 1
			}
			if hasCR {
				lines = joinCRLF(text, lines)
			}
			if len(lines) > 0 && !yield(lines) {
				return
			}
		}
		if int(start) < len(text) {
			yield(append(s.lines[:0], Span{start, uint32(len(text))}))
		}
	}
}

// longLine is the average size from which lines seldom share a mask.
const longLine = stride

// markLineEnds is markChunk for line ends. It also reports whether the chunk, or the byte before it, has a CR. If the
// chunk before had long lines and no CR, it first tries markLineFeeds, which is faster for those and else returns -1.
func (s *Scanner) markLineEnds(text []byte, at int, areLong bool) (n int, hasCR bool) {
	if areLong && at+chunk <= len(text) {
		if n := markLineFeeds(text[at:at+chunk], uint32(at), s.marks[:]); n >= 0 {
			return n, false
		}
	}
	n = markChunk(text, at, lineEnds, false, s.marks[:])
	return n, bytes.IndexByte(text[max(at-1, 0):min(at+chunk, len(text))], '\r') >= 0
}

// joinCRLF drops the empty lines that stand between a CR and its LF.
func joinCRLF(text []byte, lines []Span) []Span {
	kept := lines[:0]
	for _, line := range lines {
		if line.End == 0 || text[line.End-1] != '\r' || text[line.End] != '\n' {
			kept = append(kept, line)
		}
	}
	return kept
}

// CountLineEnds returns how many of LF, CRLF and CR text holds.
func (s *Scanner) CountLineEnds(text []byte) int {
	if bytes.IndexByte(text, '\r') < 0 {
		return bytes.Count(text, []byte{'\n'})
	}
	n := 0
	for lines := range s.Lines(text) {
		n += len(lines)
	}
	if last := text[len(text)-1]; last != '\n' && last != '\r' {
		n--
	}
	return n
}

// markChunk stores the positions of what in the chunk of text that begins at at,
// and returns their number. inWord tells whether a word is open there.
func markChunk(text []byte, at int, what target, inWord bool, out []uint32) int {
	piece := text[at:min(at+chunk, len(text))]
	_ = out[chunk+overrun-1] // mark writes without checking
	whole := len(piece) &^ (stride - 1)
	n := mark(piece[:whole], uint32(at), what, inWord, out)
	if whole == len(piece) {
		return n
	}
	// Spaces close the last word and end no line.
	var tail [stride]byte
	for i := copy(tail[:], piece[whole:]); i < stride; i++ {
		tail[i] = ' '
	}
	return n + mark(tail[:], uint32(at+whole), what, inWord != (n%2 == 1), out[n:])
}
