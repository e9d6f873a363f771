package dfs

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/internal/text/stdout"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/storage"
)

const bufferSize = 256 << 10

// open makes even a pipe, which can block for ever, give way when ctx ends.
func (e entry) open(ctx context.Context) (io.ReadCloser, error) {
	if e.Kind != storage.Pipe {
		return e.files.Open(ctx, e.Info, 0, e.Length())
	}
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		pipe, err := e.files.Open(ctx, e.Info, 0, storage.ToEnd)
		if err == nil {
			defer pipe.Close()
			_, err = io.CopyBuffer(w, pipe, make([]byte, bufferSize))
		}
		w.CloseWithError(err)
	}()
	return r, nil
}

// writeTo copies a file's content to w, decompressed if unpack is set.
func (e entry) writeTo(ctx context.Context, w io.Writer, unpack bool) (err error) {
	switch {
	case e.Kind == storage.Folder:
		return fmt.Errorf("%s is a folder", e.Path)
	case e.Unsupported != "":
		return fmt.Errorf("cannot read %s: %s", e.Path, e.Unsupported)
	}
	stored, err := e.open(ctx)
	if err != nil {
		return err
	}
	defer stored.Close()
	counted := &meter.Reader{Reader: stored, Meter: meter.Of(ctx)}
	defer func() {
		if err != nil { // the copy may be made again
			counted.Meter.Read.Add(-counted.Count)
		}
	}()
	// The name of a gzip-encoded object promises its decoded content, unless it
	// says itself that the content is compressed.
	format := codec.ForFile(string(e.Path))
	if format == codec.None && e.Kind == storage.GzipEncoded {
		format = codec.Gzip
	} else if !unpack {
		format = codec.None
	}
	content, err := format.NewReader(counted)
	if err != nil {
		return storage.Name(e.Path, err)
	}
	defer content.Close()
	buffer := make([]byte, bufferSize)
	for ctx.Err() == nil {
		n, readErr := content.Read(buffer)
		if _, err := w.Write(buffer[:n]); err != nil || readErr == io.EOF {
			return err
		} else if readErr != nil {
			return storage.Name(e.Path, readErr)
		}
	}
	return ctx.Err()
}

func (s *shell) cat(ctx context.Context, patterns []string) error {
	return s.print(ctx, patterns, false)
}

func (s *shell) text(ctx context.Context, patterns []string) error {
	return s.print(ctx, patterns, true)
}

func (s *shell) print(ctx context.Context, patterns []string, unpack bool) error {
	out := stdout.Open()
	err := s.each(ctx, patterns, func(e entry) (err error) {
		if e.Info, err = storage.Pin(ctx, e.files, e.Info); err != nil {
			return err
		}
		return e.writeTo(ctx, out, unpack)
	})
	return cmp.Or(err, stdout.UnlessReaderLeft(out.Close()))
}
