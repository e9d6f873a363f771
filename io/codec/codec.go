// Package codec reads and writes xz and the compressed formats that Hadoop knows, chosen
// as Hadoop chooses them: by the last suffix of a file's name.
//
// A reader goes through all concatenated members, and reports a file that is
// damaged or cut short as an error.
package codec

import (
	"bufio"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/beamtally/beamtally/fault"
)

// A Codec is a compressed format, named by its suffix without the dot.
type Codec string

// The codecs. Deflate is zlib's format. Snappy and LZ4 are written in Hadoop's
// block framing, and read in that or in the framing of their own tools.
const (
	None    Codec = ""
	Gzip    Codec = "gz"
	Bzip2   Codec = "bz2"
	Deflate Codec = "deflate"
	Zstd    Codec = "zst"
	Snappy  Codec = "snappy"
	LZ4     Codec = "lz4"
	XZ      Codec = "xz"
)

var all = []Codec{Gzip, Bzip2, Deflate, Zstd, Snappy, LZ4, XZ}

const (
	// zstdWriteWindow keeps a writer's memory small at little cost in size.
	zstdWriteWindow = 2 << 20
	readBufferSize  = 64 << 10
)

// Parse returns the codec with the given suffix or usual name.
func Parse(name string) (Codec, error) {
	switch c := Codec(strings.ToLower(name)); {
	case slices.Contains(all, c):
		return c, nil
	case c == "gzip":
		return Gzip, nil
	case c == "bzip2":
		return Bzip2, nil
	case c == "zstd":
		return Zstd, nil
	case c == "none":
		return None, nil
	}
	return None, fault.Params("unknown codec %q: use gz, bz2, deflate, zst, snappy, lz4, xz or none", name)
}

// ForFile returns the codec that a file's suffix, in any letter case, stands for.
func ForFile(name string) Codec {
	if c := Codec(strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))); slices.Contains(all, c) {
		return c
	}
	return None
}

// Suffix returns what c adds to a file's name.
func (c Codec) Suffix() string {
	if c == None {
		return ""
	}
	return "." + string(c)
}

// NewReader returns the decompressed bytes of r. Closing it leaves r open.
func (c Codec) NewReader(r io.Reader) (io.ReadCloser, error) {
	if c == None {
		return io.NopCloser(r), nil
	}
	source := &trackedSource{Reader: r}
	decoder, err := c.newDecoder(bufio.NewReaderSize(source, readBufferSize))
	reader := &explainingReader{decoder, c, source}
	if err != nil {
		return nil, reader.explain(err)
	}
	return reader, nil
}

func (c Codec) newDecoder(r *bufio.Reader) (io.ReadCloser, error) {
	switch c {
	case Gzip:
		return newGzipReader(r)
	case Deflate:
		stream, err := zlib.NewReader(r)
		return &zlibStreams{stream, r}, err
	case Bzip2:
		if _, err := r.Peek(1); errors.Is(err, io.EOF) {
			return io.NopCloser(r), nil // Hadoop takes an empty file for no lines
		}
		return newParallelReader((&bzip2Cutter{source: r}).next), nil
	case Zstd:
		return newParallelReader((&zstdCutter{source: r}).next), nil
	case XZ:
		return openXZ(r)
	case Snappy:
		return io.NopCloser(snappyBlocks.newReader(r)), nil
	case LZ4:
		return io.NopCloser(lz4Blocks.newReader(r)), nil
	}
	return nil, errors.New("unknown codec")
}

// NewWriter returns a writer that compresses into w. Closing it completes the
// data and leaves w open.
func (c Codec) NewWriter(w io.Writer) (io.WriteCloser, error) {
	switch c {
	case None:
		return nopWriteCloser{w}, nil
	case Gzip:
		return gzip.NewWriter(w), nil
	case Deflate:
		return zlib.NewWriter(w), nil
	case Bzip2:
		return bzip2.NewWriter(w, nil)
	case Zstd:
		return zstd.NewWriter(w, zstd.WithZeroFrames(true), zstd.WithWindowSize(zstdWriteWindow))
	case Snappy:
		return &blockWriter{format: snappyBlocks, w: w}, nil
	case LZ4:
		return &blockWriter{format: lz4Blocks, w: w}, nil
	case XZ:
		return xz.NewWriter(w)
	}
	return nil, fault.Params("unknown codec %q", string(c))
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }

// zlibStreams reads on after the first stream, where the library stops.
type zlibStreams struct {
	io.ReadCloser
	source *bufio.Reader
}

func (z *zlibStreams) Read(p []byte) (int, error) {
	n, err := z.ReadCloser.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if _, err := z.source.Peek(1); err != nil {
		return n, err
	}
	return n, z.ReadCloser.(zlib.Resetter).Reset(z.source, nil)
}
