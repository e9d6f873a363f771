package lines

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/segmentio/asm/utf8"

	"github.com/beamtally/beamtally/io/storage"
)

// How much of a plain file one goroutine takes at a time. A remote range costs a
// connection, so it is larger.
const (
	localPieceSize  = 8 << 20
	remotePieceSize = 32 << 20
)

// A Reader shares the text of a split among goroutines.
type Reader struct {
	split    Split
	boundary boundary
	stored   atomic.Int64

	mu sync.Mutex
	// unread holds the ranges after current, which is what is left of one.
	unread    []Range
	current   Range
	wholeFile func() (bool, error)
	active    []*piece
	invalid   atomic.Pointer[File]
}

// NewReader returns a reader whose blocks hold whole units.
func NewReader(split Split, unit Unit) *Reader {
	return &Reader{split: split, boundary: newBoundary(split.Format, unit), unread: split.Ranges}
}

// Each calls use with blocks until none is left. Any number of goroutines may call
// it at once; each block goes to one of them. One alone gets them in order.
func (r *Reader) Each(ctx context.Context, use func(*Block) error) error {
	block := &Block{}
	for p := r.take(ctx); p != nil; p = r.take(ctx) {
		for {
			got, err := p.next(ctx, block)
			if err != nil {
				return storage.Name(p.File.Path, err)
			}
			if !got {
				break
			}
			r.checkEncoding(p, block.Text)
			if err := use(block); err != nil {
				return err
			}
		}
		r.release(p)
	}
	return nil
}

// EachLine calls use with each line of a split, in order.
func EachLine(ctx context.Context, split Split, use func(line []byte) error) error {
	reader := NewReader(split, Line)
	defer reader.Close()
	return reader.Each(ctx, func(block *Block) error {
		for batch := range block.Lines() {
			for _, line := range batch {
				if err := use(line.In(block.Text)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Close releases the files of a reader that has stopped early.
func (r *Reader) Close() {
	for _, p := range r.active {
		p.close()
	}
}

// Stored returns how many bytes were read, as they are stored.
func (r *Reader) Stored() int64 { return r.stored.Load() }

// InvalidFile returns the name and position of the first file whose text is not
// valid in its encoding, or "".
func (r *Reader) InvalidFile() (string, uint64) {
	if file := r.invalid.Load(); file != nil {
		return file.Path.String(), file.Position
	}
	return "", 0
}

func (r *Reader) checkEncoding(p *piece, text []byte) {
	isFirst := func() bool {
		known := r.invalid.Load()
		return known == nil || p.File.Position < known.Position
	}
	if r.split.Format.Raw || !isFirst() {
		return
	}
	// A decoder marks what it cannot read with the replacement character.
	if p.decoded && bytes.Contains(text, []byte("\ufffd")) || !p.decoded && !utf8.Valid(text) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if isFirst() {
			r.invalid.Store(&p.File)
		}
	}
}

// take returns a new piece or, when none is left, one to help with.
func (r *Reader) take(ctx context.Context) *piece {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := &piece{split: &r.split, boundary: r.boundary}
	if r.current.Start == r.current.End {
		if len(r.unread) == 0 {
			if len(r.active) == 0 {
				return nil
			}
			r.active = append(r.active[1:], r.active[0])
			return r.active[0]
		}
		r.current, r.unread = r.unread[0], r.unread[1:]
		r.wholeFile = sync.OnceValues(func() (bool, error) { return p.startsEncoded(ctx) })
	}
	p.Range, p.wholeFile = r.current, r.wholeFile
	if r.split.Format.Splittable(p.File) {
		size := int64(remotePieceSize)
		if p.File.Path.IsLocal() {
			size = localPieceSize
		}
		p.End = min(p.End, p.Start+cmp.Or(r.split.Format.PieceSize, size))
	}
	r.current.Start = p.End
	r.active = append(r.active, p)
	return p
}

func (r *Reader) release(p *piece) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.Index(r.active, p); i >= 0 {
		r.active = slices.Delete(r.active, i, i+1)
		r.stored.Add(p.stored.Count)
	}
}

// startsEncoded looks at the start of the piece's file for a mark of UTF-16.
func (p *piece) startsEncoded(ctx context.Context) (bool, error) {
	source, err := p.openAt(ctx, 0, min(p.File.Size, 2))
	if err != nil {
		return false, err
	}
	defer source.Close()
	head, err := io.ReadAll(source)
	return p.split.Format.needsDecoding(head), err
}
