package blocks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/storage"
)

// defaultBlockSize leaves a block in the second-level cache from its read to its use.
const defaultBlockSize = 256 << 10

// A piece is a range that is read from start to end through one connection.
// Goroutines may share it: they take turns to read, and work side by side.
//
// It covers the text from the first end of a terminator at or after Start to the
// first at or after End, so neighbours meet exactly.
type piece struct {
	*Reader
	Start, End int64

	mu      sync.Mutex
	source  io.Reader
	closers []io.Closer
	// decoded is set if the text was not stored as UTF-8.
	decoded bool
	// carry is text that was read but not handed out, from offset in the file.
	carry  []byte
	offset int64
	// searching is set until the first terminator has been skipped.
	searching bool
	// lineOpen is set if the last block did not end with a line.
	lineOpen bool
	atEOF    bool
	// lines counts those handed out of a pipe.
	lines    int64
	finished bool
	// stored counts the bytes of the range as they are in the file.
	stored meter.Reader
	// room is the offset that the text may not reach.
	room    uint64
	section *section
}

// nextBlock fills block with the next text, and reports whether there was any.
func (p *piece) nextBlock(ctx context.Context, block *Block) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.finished {
		return false, nil
	}
	var err error
	if p.source == nil {
		err = p.open(ctx)
	}
	block.Text = block.Text[:0]
	switch {
	case err != nil || p.finished:
	case p.boundary.cut != nil:
		err = p.fillSequentially(ctx, block)
	default:
		err = p.fill(ctx, block)
	}
	if err == nil && uint64(p.offset) >= p.room {
		err = fault.Limit("it unpacks to more than %s, its limit among inputs of this size", humanize.IBytes(p.file.SectionRoom()))
	}
	if err != nil || p.finished {
		p.close()
	}
	return len(block.Text) > 0, err
}

func (p *piece) close() {
	for _, closer := range slices.Backward(p.closers) {
		_ = closer.Close() // nothing was written
	}
	p.finished, p.closers, p.source, p.carry = true, nil, nil, nil
}

func (p *piece) open(ctx context.Context) (err error) {
	p.stored.Meter, p.room = meter.Of(ctx), p.file.Room
	isWhole := !p.splittable && !p.exact
	if p.Start > 0 && p.Start == p.End {
		p.finished = true
		return nil
	}
	if !isWhole && (p.Start > 0 || p.exact) {
		isWhole, err = p.isDecodedWhole(ctx)
	}
	if err != nil || isWhole && p.Start > 0 {
		p.finished = true // the whole file belongs to the range at its start
		return err
	}
	if !isWhole && p.file.Section > 0 {
		return p.openSection(ctx)
	}
	var stored io.ReadCloser
	if p.exact && !isWhole {
		p.offset = p.Start
		stored, err = p.file.OpenPart(ctx, p.storage, p.Start, p.End-p.Start)
	} else {
		p.offset, p.searching = max(p.Start-p.boundary.reach(), 0), p.Start > 0
		stored, err = p.file.Open(ctx, p.storage, p.offset)
	}
	if err != nil {
		return err
	}
	p.source, p.stored.Reader, p.closers = stored, stored, append(p.closers, stored)
	if !p.splittable {
		p.source, p.End = &p.stored, math.MaxInt64
	}
	if p.Start > 0 {
		return nil
	}
	return p.openFromStart()
}

// openFromStart sets up what only the start of a file can tell.
func (p *piece) openFromStart() error {
	if c := p.file.Codec(); c != codec.None && p.section == nil {
		unpacked, err := c.NewReader(p.source)
		if err != nil {
			return err
		}
		p.source, p.closers = unpacked, append(p.closers, unpacked)
	}
	head := make([]byte, signatureSize)
	n, err := p.read(head)
	head = head[:n]
	if err == nil {
		err = p.settings.checkText(head)
	}
	p.decoded = p.settings.needsDecoding(head)
	if err != nil || !p.decoded {
		p.carry = bytes.TrimPrefix(head, []byte(utf8BOM))
		p.offset = int64(n - len(p.carry))
		return err
	}
	if p.section != nil {
		p.section, p.room = nil, p.file.Room
	} else if p.End != math.MaxInt64 {
		p.source, p.End, p.stored.Count = &p.stored, math.MaxInt64, int64(n)
	}
	rest := p.source
	if p.atEOF { // a terminal would wait for more
		rest = bytes.NewReader(nil)
	}
	p.atEOF = false
	p.source, err = p.settings.decode(io.MultiReader(bytes.NewReader(head), rest))
	return err
}

// read fills buffer, unless the text ends first.
func (p *piece) read(buffer []byte) (n int, err error) {
	for n < len(buffer) && !p.atEOF && err == nil {
		var got int
		got, err = p.source.Read(buffer[n:])
		n += got
		if errors.Is(err, io.EOF) {
			p.atEOF, err = true, nil
		}
	}
	return n, err
}

// readMore appends about a block to text, and less near the end of the range.
func (p *piece) readMore(ctx context.Context, block *Block, text []byte) ([]byte, error) {
	text, err := block.awaitTurn(ctx, text)
	if err != nil {
		return nil, err
	}
	const beyondEnd, hugeLine = 4 << 10, 4 << 20
	size := cmp.Or(p.settings.BlockSize, readSize(p.offset, len(text)))
	if left := p.End - p.offset - int64(len(text)); left > 0 && left < int64(size) {
		size = min(int(left)+beyondEnd, size)
	}
	if need := len(text) + size + Slack; need > cap(text) {
		// Growing by a factor keeps a huge line linear. Spare capacity costs no memory
		// until it is used, so the last step goes all the way to the limit.
		capacity := len(text) + need + beyondEnd
		if len(text) > hugeLine {
			capacity += 2 * len(text)
		}
		if limit := cmp.Or(p.settings.MaxLine, DefaultMaxLine) + 2*size + Slack; capacity > limit/2 {
			capacity = max(limit, need)
		}
		text = append(make([]byte, 0, capacity), text...)
	}
	n, err := p.read(text[len(text) : len(text)+size])
	p.findSectionEnd()
	return text[:len(text)+n], cmp.Or(err, ctx.Err())
}

// readSize returns how much to read after the held bytes of a block that starts at offset.
//
// On AMD's Zen 3, the kernel copies five times as slowly to a place that is 1 to 31 bytes further into its page
// than the source. A read that ends on a page would lead to just that, since the rest of a word or line comes first
// in the next block. So reads end a little earlier, and one that would be slow is kept short.
func readSize(offset int64, held int) int {
	const page, slow, early = 4 << 10, 32, 64
	size := page + int((-early-offset-int64(held))&(page-1))
	if further := -offset & (page - 1); further > 0 && further < slow && held < page {
		return size
	}
	return size + defaultBlockSize - 2*page
}

// fill reads up to a boundary. It leaves the block empty only at the end.
func (p *piece) fill(ctx context.Context, block *Block) error {
	text := block.Text
	text = append(text, p.carry...)
	maxLine := cmp.Or(p.settings.MaxLine, DefaultMaxLine)
	// No terminator starts before searched.
	for searched := 0; ; {
		var err error
		if text, err = p.readMore(ctx, block, text); err != nil {
			return err
		}
		if p.searching {
			text = p.skipToStart(text)
			p.finished = p.offset >= p.End || p.searching && p.atEOF
			if p.finished {
				p.count(0)
				block.Text = text[:0]
				return nil
			}
			if p.searching {
				continue
			}
		}
		start, end := p.boundary.first(text[searched:])
		if start < 0 && !p.atEOF {
			searched = max(len(text)-p.boundary.width(), 0)
			if searched > maxLine {
				return p.tooLong(maxLine)
			}
			continue
		}
		cut := p.cut(text, searched, end)
		if cut > maxLine && p.boundary.longest(text[:cut]) > maxLine {
			return p.tooLong(maxLine)
		}
		p.handOut(block, text, cut)
		return nil
	}
}

// skipToStart drops the text that belongs to the piece before.
func (p *piece) skipToStart(text []byte) []byte {
	_, end := p.boundary.first(text)
	p.searching = end < 0
	if p.searching {
		end = max(len(text)-p.boundary.width(), 0)
	}
	p.offset += int64(end)
	return text[:copy(text, text[end:])]
}

// cut returns how much of text to hand out, and notes if that ends the piece. The
// first terminator ends at searched+firstEnd, unless the file does first.
func (p *piece) cut(text []byte, searched, firstEnd int) int {
	if from := max(p.End-p.boundary.reach()-p.offset, 0); from < int64(len(text)) {
		if _, end := p.boundary.first(text[from:]); end >= 0 {
			p.finished = true
			return int(from) + end
		}
	}
	if p.atEOF {
		p.finished = true
		return len(text)
	}
	return p.boundary.last(text, searched+firstEnd)
}

func (p *piece) handOut(block *Block, text []byte, cut int) {
	p.carry = append(p.carry[:0], text[cut:]...)
	block.Text, block.Offset = text[:cut], p.offset
	p.offset += int64(cut)
	p.count(cut)
	if p.file.Kind == storage.Pipe && p.countsLines {
		block.linesBefore = p.lines
		p.lines += int64(bytes.Count(block.Text, []byte{'\n'}))
	}
	if cut > 0 {
		p.lineOpen = text[cut-1] != '\n' && text[cut-1] != '\r'
	}
	// The end of the file ends a line, which a block of words could not tell.
	endsFile := p.atEOF && cut == len(text) || p.isPlainRange() && p.offset == p.file.Size
	if endsFile && p.lineOpen && p.boundary.ends != "" {
		block.Text = append(block.Text, '\n')
	}
}

// count notes progress through a plain file. Others count as they are read.
func (p *piece) count(handedOut int) {
	if p.section != nil && p.finished {
		p.stored.Count = p.section.stored
	}
	if !p.isPlainRange() {
		return
	}
	p.stored.Meter.Read.Add(int64(handedOut))
	if p.finished {
		p.stored.Count = p.End - p.Start
	}
}

func (p *piece) isPlainRange() bool { return p.End != math.MaxInt64 && p.section == nil }

func (p *piece) tooLong(limit int) error {
	return fault.Limit("it has a %s longer than the limit of %s, which textfile.Params.MaxLine raises", p.boundary.noun, humanize.IBytes(uint64(limit)))
}
