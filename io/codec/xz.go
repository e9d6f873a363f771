package codec

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/ulikunitz/xz"
)

// xzReader checks that a file ends with a footer. The library takes one that is cut between two blocks
// for whole.
type xzReader struct {
	*xz.Reader
	end *tail
}

func openXZ(r io.Reader) (io.ReadCloser, error) {
	end := &tail{}
	decoder, err := xz.NewReader(bufio.NewReaderSize(io.TeeReader(r, end), readBufferSize))
	return io.NopCloser(xzReader{decoder, end}), err
}

func (x xzReader) Read(p []byte) (int, error) {
	n, err := x.Reader.Read(p)
	if footer := x.end.last; errors.Is(err, io.EOF) && (string(footer[10:]) != "YZ" || binary.LittleEndian.Uint32(footer[:]) != crc32.ChecksumIEEE(footer[4:10])) {
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

// tail keeps the last bytes that were written to it, but for any zeros after them.
type tail struct {
	last  [12]byte
	zeros int
}

func (t *tail) Write(p []byte) (int, error) {
	kept := bytes.TrimRight(p, "\x00")
	if len(kept) > 0 {
		joined := append(append(t.last[:], make([]byte, min(t.zeros, len(t.last)))...), kept[max(len(kept)-len(t.last), 0):]...)
		t.last, t.zeros = [12]byte(joined[len(joined)-len(t.last):]), 0
	}
	t.zeros += len(p) - len(kept)
	return len(p), nil
}
