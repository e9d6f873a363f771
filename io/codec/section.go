package codec

import (
	"errors"
	"io"
)

// A Section reads a bzip2 file from the first block that starts at or after some byte. The blocks that
// start within so many bytes are its own. It reads on beyond those, so that a record can be finished.
type Section struct {
	io.ReadCloser
	blocks *parallelReader
}

// NewSection returns the section of the first size bytes of r, which is the rest of a file or all of it.
// Closing it leaves r open.
func NewSection(r io.Reader, size int64, startsFile bool) *Section {
	source := &trackedSource{Reader: r}
	cutter := &bzip2Cutter{source: source, end: size}
	placed := startsFile
	blocks := newParallelReader(func() (_ unit, err error) {
		if !placed {
			placed, cutter.inStream, cutter.joinedLate = true, true, true
			cutter.at, err = cutter.findMagic(1)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) && cutter.atEOF { // the section of the last block tells if that is whole
			err = io.EOF
		}
		if err != nil {
			return unit{}, err
		}
		return cutter.next()
	})
	blocks.seeking = !startsFile
	return &Section{&explainingReader{blocks, Bzip2, source}, blocks}
}

// OwnSize returns the size of the text of the section's own blocks, once any text beyond those has been read.
func (s *Section) OwnSize() (size int64, known bool) { return s.blocks.ownSize, s.blocks.wentBeyond }
