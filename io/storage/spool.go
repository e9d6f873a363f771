package storage

import (
	"context"
	"errors"
	"io"
	"os"
)

// A Spool is a temporary file for data that comes only once, since
// [FileSystem.Write] may need it several times.
type Spool struct {
	file *os.File
	size int64
}

// NewSpool returns an empty spool, which the caller must Close.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "beamtally-spool-")
	if err != nil {
		return nil, err
	}
	return &Spool{file: file}, nil
}

func (s *Spool) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.size += int64(n)
	return n, err
}

// Size returns how much has been written.
func (s *Spool) Size() int64 { return s.size }

// Replay copies all that has been written to w.
func (s *Spool) Replay(w io.Writer) error {
	_, err := io.Copy(w, io.NewSectionReader(s.file, 0, s.size))
	return err
}

// Close removes the file.
func (s *Spool) Close() error { return errors.Join(s.file.Close(), os.Remove(s.file.Name())) }

// WriteStream stores what can be read only once. It goes through a spool if files may need it again.
func WriteStream(ctx context.Context, files FileSystem, path Path, options WriteOptions, stream io.Reader) error {
	fill := func(w io.Writer) error {
		_, err := io.Copy(w, stream)
		return err
	}
	if !TraitsOf(files).RepeatsWrites {
		return files.Write(ctx, path, options, fill)
	}
	spool, err := NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := fill(spool); err != nil {
		return err
	}
	options.SizeHint = spool.Size()
	return files.Write(ctx, path, options, spool.Replay)
}
