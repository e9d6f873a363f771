// Package lines reads files as blocks of whole lines, on several goroutines.
package lines

import (
	"bytes"
	"iter"

	"github.com/beamtally/beamtally/internal/text/scan"
)

// slack is the spare capacity after a block's text, which lets scanning and
// hashing read whole vectors.
const slack = 64

// A Block is whole lines of UTF-8 text, or whole words if those were asked for.
// Its user may change the text in place.
type Block struct {
	Text []byte
	// Position orders all lines of a job: add a line's offset in Text.
	Position uint64

	delimiter []byte
	// given holds the lines if they came one by one, and were not found in Text.
	given   []scan.Span
	scanner scan.Scanner
	counted int
}

// Append adds one line, which may hold any bytes.
func (b *Block) Append(line string) {
	start := len(b.Text)
	if cap(b.Text)-start <= len(line)+slack {
		b.Text = append(make([]byte, 0, 2*start+len(line)+2*slack), b.Text...)
	}
	b.Text = append(append(b.Text, line...), '\n')
	b.given = append(b.given, scan.Span{Start: uint32(start), End: uint32(start + len(line))})
}

// Follow empties b, to be filled by Append with the lines that come after other's.
func (b *Block) Follow(other *Block) {
	b.Position = other.Position + uint64(len(other.Text))
	// Another core has read them last. Taking them over in one go is much faster
	// than a cache line at a time.
	clear(b.Text)
	clear(b.given)
	b.Text, b.given, b.counted = b.Text[:0], b.given[:0], 0
}

// Lines yields the lines in batches, each valid until the next.
func (b *Block) Lines() iter.Seq[[]scan.Span] {
	return func(yield func([]scan.Span) bool) {
		if b.delimiter != nil {
			b.findRecords()
		}
		if b.counted = len(b.given); b.counted > 0 {
			yield(b.given)
			return
		}
		for lines := range b.scanner.Lines(b.Text) {
			if b.counted += len(lines); !yield(lines) {
				return
			}
		}
	}
}

func (b *Block) findRecords() {
	b.given = b.given[:0]
	for start := 0; start < len(b.Text); {
		size := bytes.Index(b.Text[start:], b.delimiter)
		if size < 0 {
			size = len(b.Text) - start
		}
		b.given = append(b.given, scan.Span{Start: uint32(start), End: uint32(start + size)})
		start += size + len(b.delimiter)
	}
}

// Words yields the words in batches, each valid until the next.
func (b *Block) Words() iter.Seq[[]scan.Span] {
	if b.delimiter != nil {
		b.findRecords()
		for _, record := range b.given { // a word ends with its record
			for i := int(record.End); i < min(int(record.End)+len(b.delimiter), len(b.Text)); i++ {
				b.Text[i] = ' '
			}
		}
	}
	if b.counted = len(b.given); b.counted == 0 {
		b.counted = b.scanner.CountLineEnds(b.Text)
	}
	return b.scanner.Words(b.Text)
}

// LineCount returns how many lines end in the block, once Lines or Words has run.
func (b *Block) LineCount() int { return b.counted }
