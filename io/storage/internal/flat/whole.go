package flat

import (
	"errors"
	"io"
)

// A wholeReader gives the last bytes of an object only once the client has accepted its checksum. A caller
// who knows the size reads no further, and [io.ReadFull] drops an error that comes with those bytes.
type wholeReader struct {
	io.ReadCloser
	left int64
}

func (r *wholeReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.left -= int64(n)
	if r.left == 0 && err == nil {
		_, err = r.ReadCloser.Read(make([]byte, 1))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	return n, err
}
