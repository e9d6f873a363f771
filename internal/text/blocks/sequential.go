package blocks

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/io/storage"
)

// headSize is how much of a file's text [Reader.Head] returns.
const headSize = 128 << 10

// Head returns the start of the file's text, wherever the range is, and whether that is all. It
// must come before [Reader.Each], and so must [Reader.CutBy].
func (r *Reader) Head(ctx context.Context) (head []byte, isAll bool, err error) {
	r.countsLines = true
	p := &piece{Reader: r, End: r.end}
	size := int64(headSize)
	if r.splittable && r.file.Section == 0 {
		size = min(size, r.file.Size+1)
	}
	if r.next == 0 && r.end == r.file.Size && r.end < headSize {
		r.splittable = false // so that a small file is opened only once
	}
	if r.splittable {
		apart := NewReader(r.storage, record.Range{File: r.file}, r.settings, r.boundary)
		apart.splittable = false
		p.Reader, ctx = apart, meter.With(ctx, &meter.Meter{})
		defer p.close()
	} else { // it may be a pipe, so this piece goes on to read the rest
		r.begun, r.next, r.active = true, r.end, append(r.active, p)
	}
	if err := p.open(ctx); err != nil {
		return nil, false, err
	}
	known := len(p.carry)
	r.markSize = int(p.offset)
	if p.decoded {
		size = headSize
	}
	p.carry = slices.Grow(p.carry, int(size))
	n, err := p.read(p.carry[known:max(int(size), known)])
	p.carry = p.carry[:known+n]
	return slices.Clone(p.carry), p.atEOF, err
}

// MarkSize returns the offset at which the head starts, after any byte order mark.
func (r *Reader) MarkSize() int { return r.markSize }

// CutBy changes the boundary, once the head has shown the format.
func (r *Reader) CutBy(boundary Boundary) {
	r.boundary, r.splittable = boundary, r.splittable && boundary.IsLocal()
}

// fillSequentially is fill for a boundary that has no terminators.
func (p *piece) fillSequentially(ctx context.Context, block *Block) (err error) {
	text := append(block.Text, p.carry...) //nolint:gocritic // it is handed back below
	limit := cmp.Or(p.settings.MaxLine, DefaultMaxLine)
	// Each try starts from the top, so in a huge record they come ever more seldom.
	for tried := 0; ; {
		if text, err = p.readMore(ctx, block, text); err != nil {
			return err
		}
		if !p.atEOF && len(text) < 2*tried && len(text) <= limit {
			continue
		}
		size, err := p.boundary.cut(text, p.atEOF)
		if err != nil {
			return err
		}
		if p.atEOF {
			size, p.finished = len(text), true
		}
		if size > 0 || p.atEOF {
			p.handOut(block, text, size)
			return nil
		}
		tried = len(text)
		if tried > limit {
			block.Text, block.Offset, block.linesBefore = text[:0], p.offset, p.lines
			return p.Explain(ctx, block, 0, fmt.Errorf("%w; a quote or bracket may be left open", p.tooLong(limit)))
		}
	}
}

// Explain puts before err the number of the line at an offset of a block. Lines are not counted
// as they are read, so that takes a second read.
func (r *Reader) Explain(ctx context.Context, block *Block, at int, err error) error {
	line := 1 + block.linesBefore + int64(new(scan.Scanner).CountLineEnds(block.Text[:at]))
	if r.file.Kind != storage.Pipe && block.Offset > 0 {
		again := NewReader(r.storage, record.Range{File: r.file, End: r.file.Size}, r.settings, WordEnds)
		defer again.Close()
		again.splittable = again.splittable && r.splittable            // so that its offsets mean the same
		_ = again.Each(withoutTurns(ctx), func(earlier *Block) error { // an error only ends the count early
			left := max(block.Offset-earlier.Offset, 0)
			line += int64(new(scan.Scanner).CountLineEnds(earlier.Text[:min(left, int64(len(earlier.Text)))]))
			if left <= int64(len(earlier.Text)) {
				return io.EOF
			}
			return nil
		})
	}
	return fmt.Errorf("line %d: %w", line, err)
}
