package blocks

import (
	"context"
	"math"

	"github.com/beamtally/beamtally/io/codec"
)

// A section is the piece of a bzip2 file. It cannot see the text before it, so it skips up to its first
// terminator. It reads on into the next section, to the terminator at which that one begins.
type section struct {
	*codec.Section
	// offset is that of its text, and stored its size in the file.
	offset, stored int64
}

func (p *piece) openSection(ctx context.Context) error {
	stored, err := p.file.Open(ctx, p.storage, p.Start)
	if err != nil {
		return err
	}
	room, size := p.file.SectionRoom(), p.End-p.Start
	p.stored.Reader, p.offset = stored, p.Start/p.file.Section*int64(room)
	p.section = &section{codec.NewSection(&p.stored, size, p.Start == 0), p.offset, size}
	p.source, p.closers = p.section, append(p.closers, stored, p.section)
	p.End, p.room, p.searching = math.MaxInt64, uint64(p.offset)+room, p.Start > 0
	if p.Start > 0 {
		return nil
	}
	return p.openFromStart()
}

// findSectionEnd sets End, as an offset of the text, once that is known.
func (p *piece) findSectionEnd() {
	if p.section == nil {
		return
	}
	if size, known := p.section.OwnSize(); known {
		p.End = p.section.offset + size + p.boundary.reach()
	}
}
