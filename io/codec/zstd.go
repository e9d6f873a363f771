package codec

import (
	"bufio"
	"bytes"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/beamtally/beamtally/internal/ahead"
)

// usualWindow is the largest that the zstd tool takes without --long or --ultra.
const usualWindow = 8 << 20

func maxWindow() int64 {
	const largest = 2 << 30
	return min(max(ahead.Memory(), usualWindow), largest)
}

// A zstdCutter finds the frames of a file, as long as those are small.
type zstdCutter struct{ source *bufio.Reader }

func (c *zstdCutter) next() (unit, error) {
	var frames bytes.Buffer
	for frames.Len() < unitSize {
		start, err := c.source.Peek(zstd.HeaderMaxSize)
		if len(start) == 0 && frames.Len() == 0 {
			return unit{}, err
		}
		if len(start) == 0 {
			break
		}
		var header zstd.Header
		if header.Decode(start) != nil || windowOf(header) > usualWindow || !c.copyFrame(&frames, header) {
			rest := io.MultiReader(&frames, c.source)
			return unit{open: func() (io.ReadCloser, error) { return openZstd(rest, windowOf(header)) }, isRest: true}, nil //nolint:nilerr // the decoder tells
		}
	}
	return unit{open: func() (io.ReadCloser, error) { return openZstd(&frames, 0, zstd.WithDecoderConcurrency(1)) }}, nil
}

func windowOf(header zstd.Header) int64 {
	if header.SingleSegment {
		return int64(min(header.FrameContentSize, 1<<62))
	}
	return int64(header.WindowSize)
}

// copyFrame reports whether it has copied all of one. If not, the decoder tells what is wrong, if anything.
func (c *zstdCutter) copyFrame(to *bytes.Buffer, header zstd.Header) bool {
	const largest, blockHeader, repeatedByte, checksum = 4 << 20, 3, 1, 4
	take := func(size int) bool {
		if to.Len()+size > largest {
			return false
		}
		_, err := io.CopyN(to, c.source, int64(size))
		return err == nil
	}
	if header.Skippable {
		return take(header.HeaderSize + int(header.SkippableSize))
	}
	for ok := take(header.HeaderSize); ok && take(blockHeader); {
		b := to.Bytes()[to.Len()-blockHeader:]
		size := int(b[0])>>3 | int(b[1])<<5 | int(b[2])<<13
		if b[0]>>1&3 == repeatedByte {
			size = 1
		}
		last := b[0]&1 == 1
		ok = take(size)
		if ok && last {
			return !header.HasCheckSum || take(checksum)
		}
	}
	return false
}

// openZstd waits until a window fits beside those of other files.
func openZstd(r io.Reader, window int64, options ...zstd.DOption) (io.ReadCloser, error) {
	most := maxWindow()
	decoder, err := zstd.NewReader(nil, append(options, zstd.WithDecoderMaxWindow(uint64(most)))...)
	if err != nil {
		return nil, err
	}
	var release func()
	if window > 0 {
		release = windows.take(window, most)
	}
	if release == nil {
		return closing{decoder, decoder.Close}, decoder.Reset(r)
	}
	return closing{watched{decoder, windows}, func() {
		decoder.Close()
		release()
	}}, decoder.Reset(r)
}
