package blocks

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/segmentio/asm/ascii"
	"github.com/segmentio/asm/utf8"

	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

// How much of a plain file one goroutine takes at a time. A remote range costs a
// connection, so it is larger.
const (
	localPieceSize  = 8 << 20
	remotePieceSize = 32 << 20
)

// A Reader shares the text of a range among goroutines.
type Reader struct {
	storage           storage.Config
	file              record.File
	settings          Settings
	boundary          Boundary
	splittable, exact bool
	// These two are set by Head.
	countsLines bool
	markSize    int

	unchecked bool
	invalid   atomic.Bool
	// isUTF16 is found out once, by the first piece that starts within the file.
	isUTF16 struct {
		once sync.Once
		is   bool
		err  error
	}

	taking sync.Mutex
	// The range from next to end has not been given to a piece yet.
	next, end int64
	begun     bool
	active    []*piece
	bytesRead int64
}

// NewReader returns the text of the records that start within r. It opens nothing yet.
func NewReader(config storage.Config, r record.Range, settings Settings, boundary Boundary) *Reader {
	if size := r.File.Section; size > 0 {
		roundUp := func(offset int64) int64 { return min((offset+size-1)/size*size, r.File.Size) }
		r.Start, r.End = roundUp(r.Start), roundUp(r.End)
	}
	return &Reader{
		storage: config, file: r.File, settings: settings, boundary: boundary, next: r.Start, end: r.End,
		splittable: settings.Splittable(r.File) && boundary.IsLocal(), exact: r.Exact,
	}
}

// spare holds blocks between files, of which a job may read a great many.
var spare = sync.Pool{New: func() any { return &Block{} }}

// Each calls use with blocks until none is left. Any number of goroutines may call
// it at once; each block goes to one of them. One alone gets them in order.
func (r *Reader) Each(ctx context.Context, use func(*Block) error) error {
	block := spare.Get().(*Block)
	defer spare.Put(block)
	defer block.endTurn()
	for p := r.take(); p != nil; p = r.take() {
		for {
			block.endTurn()
			got, err := p.nextBlock(ctx, block)
			if err != nil {
				return err
			}
			if !got {
				break
			}
			r.checkText(p, block)
			if err := use(block); err != nil {
				return err
			}
		}
		r.release(p)
	}
	return nil
}

// Close releases the file, and returns what was read but for the number of records.
func (r *Reader) Close() record.Stats {
	for _, p := range r.active {
		p.close()
	}
	return record.Stats{Bytes: r.bytesRead, InvalidText: r.invalid.Load()}
}

// CheckEncoding says whether to look for invalid text, as is the default. It must come before Each.
func (r *Reader) CheckEncoding(wanted bool) { r.unchecked = !wanted }

func (r *Reader) checkText(p *piece, block *Block) {
	text, checks := block.Text, !r.settings.Raw && !r.unchecked && !r.invalid.Load()
	// The test for ASCII is several times as fast as that for UTF-8.
	if block.KnownASCII = checks && ascii.Valid(text); block.KnownASCII || !checks {
		return
	}
	// A decoder marks what it cannot read with the replacement character.
	if p.decoded && bytes.Contains(text, []byte("\ufffd")) || !p.decoded && !utf8.Valid(text) {
		r.invalid.Store(true)
	}
}

// take returns a new piece or, when none is left, one to help with.
func (r *Reader) take() *piece {
	r.taking.Lock()
	defer r.taking.Unlock()
	if r.begun && r.next == r.end {
		if len(r.active) == 0 {
			return nil
		}
		r.active = append(r.active[1:], r.active[0])
		return r.active[0]
	}
	p := &piece{Reader: r, Start: r.next, End: r.end}
	if r.splittable {
		size := int64(remotePieceSize)
		if r.file.Path.IsLocal() {
			size = localPieceSize
		}
		p.End = min(p.End, p.Start+cmp.Or(r.file.Section, r.settings.PieceSize, size))
	}
	r.begun, r.next, r.active = true, p.End, append(r.active, p)
	return p
}

func (r *Reader) release(p *piece) {
	r.taking.Lock()
	defer r.taking.Unlock()
	if i := slices.Index(r.active, p); i >= 0 {
		r.active = slices.Delete(r.active, i, i+1)
		r.bytesRead += p.stored.Count
	}
}

// isDecodedWhole reports whether the file has the mark of UTF-16. It must then be
// decoded from its start, and so belongs to its first piece.
func (r *Reader) isDecodedWhole(ctx context.Context) (bool, error) {
	r.isUTF16.once.Do(func() {
		var mark []byte
		mark, r.isUTF16.err = r.firstBytes(ctx, int64(len("\xff\xfe")))
		r.isUTF16.is = r.settings.needsDecoding(mark)
	})
	return r.isUTF16.is, r.isUTF16.err
}

func (r *Reader) firstBytes(ctx context.Context, size int64) ([]byte, error) {
	length := r.file.Size
	if r.file.Section == 0 {
		length = min(length, size)
	}
	text, err := r.file.OpenPart(ctx, r.storage, 0, length)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	if r.file.Section > 0 {
		text = codec.NewSection(text, 1, true)
		defer text.Close()
	}
	return io.ReadAll(io.LimitReader(text, size))
}
