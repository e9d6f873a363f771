package codec

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"

	"github.com/beamtally/beamtally/fault"
)

// trackedSource remembers a failure to read, which is no fault of the data.
type trackedSource struct {
	io.Reader
	failure atomic.Pointer[error] // zstd reads on a goroutine of its own
}

func (s *trackedSource) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		failure := err
		s.failure.Store(&failure)
	}
	return n, err
}

// explainingReader turns a decoder's errors into their causes.
type explainingReader struct {
	io.ReadCloser
	codec  Codec
	source *trackedSource
}

func (r *explainingReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil && (!errors.Is(err, io.EOF) || r.source.failure.Load() != nil) {
		err = r.explain(err)
	}
	return n, err
}

func (r *explainingReader) explain(err error) error {
	switch failure := r.source.failure.Load(); {
	case failure != nil:
		return *failure
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fault.Input("its %s data is cut short", r.codec.Suffix())
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fault.Limit("its zstd window is above the limit of %d MiB, which grows with the memory; or compress it without --long", maxWindow()>>20)
	}
	return fault.Input("it is damaged, or is not %s data: %w", r.codec.Suffix(), err)
}
