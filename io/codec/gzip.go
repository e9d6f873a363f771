package codec

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// unitSize is about how many stored bytes of small members or frames are decoded together.
const unitSize = 256 << 10

// newGzipReader decodes BGZF side by side. There each member's header tells its size.
func newGzipReader(r *bufio.Reader) (io.ReadCloser, error) {
	if bgzfSize(r) == 0 {
		return openGzip(r)
	}
	return newParallelReader(func() (unit, error) {
		var members bytes.Buffer
		for size := bgzfSize(r); size > 0 && members.Len() < unitSize; size = bgzfSize(r) {
			if _, err := io.CopyN(&members, r, size); err != nil {
				return unit{}, cutShort(err)
			}
		}
		if members.Len() > 0 {
			return unit{open: func() (io.ReadCloser, error) { return openGzip(bufio.NewReader(&members)) }}, nil
		}
		return unit{open: func() (io.ReadCloser, error) { return openGzip(r) }, isRest: true}, skipZeros(r)
	}), nil
}

// cutShort is for an error within something that has begun.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func bgzfSize(r *bufio.Reader) int64 {
	const start, field = "\x1f\x8b\x08\x04", "BC\x02\x00"
	header, _ := r.Peek(18)
	if len(header) < 18 || string(header[:4]) != start || string(header[12:16]) != field {
		return 0
	}
	return int64(binary.LittleEndian.Uint16(header[16:])) + 1
}

// gzipMembers reads on after zeros, with which tapes and some loggers pad a file.
type gzipMembers struct {
	*gzip.Reader
	source *bufio.Reader
}

func openGzip(r *bufio.Reader) (io.ReadCloser, error) {
	member, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	member.Multistream(false)
	return closing{gzipMembers{member, r}, func() {}}, nil
}

func (g gzipMembers) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if err := skipZeros(g.source); err != nil {
		return n, err
	}
	err = g.Reset(g.source)
	g.Multistream(false)
	return n, cutShort(err)
}

// skipZeros returns io.EOF if nothing else is left.
func skipZeros(r *bufio.Reader) error {
	for {
		if c, err := r.ReadByte(); err != nil {
			return err
		} else if c != 0 {
			return r.UnreadByte()
		}
	}
}
