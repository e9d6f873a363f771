package lines

import (
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/storage"
)

// A Split is one element's worth of input. A line belongs to the range in which it
// starts.
type Split struct {
	Ranges []Range
	Format Format
	// Siblings is the number of splits in the job.
	Siblings int
	Storage  storage.Config
}

// A Range is part or all of a file.
type Range struct {
	File       File
	Start, End int64
}

// A File is an input as it was when it was listed.
type File struct {
	Path    storage.Path
	Kind    storage.Kind
	Size    int64
	Version uint64
	// Position is that of the file's first byte among all inputs.
	Position uint64
}

// Format is how bytes become lines. Its fields are documented in textfile.Params.
type Format struct {
	Encoding  string
	Delimiter string
	Raw       bool
	MaxLine   int
	// BlockSize and PieceSize are for tests: how much is read at a time, and how
	// much of a file one goroutine takes at a time.
	BlockSize int
	PieceSize int64
}

const (
	// DefaultMaxLine is the longest line or word that is accepted unless asked.
	DefaultMaxLine = 256 << 20
	// LargestMaxLine keeps each offset within a table in 32 bits.
	LargestMaxLine = 1 << 30
)

// Size returns about how much text s holds.
func (s Split) Size() (size int64) {
	const compression, unknown = 8, 1 << 40
	for _, r := range s.Ranges {
		switch {
		case r.File.Kind == storage.Pipe:
			return unknown
		case r.File.codec() != codec.None:
			size += r.File.Size * compression
		default:
			size += r.End - r.Start
		}
	}
	return size
}

// Splittable reports whether lines can be found from the middle of file.
func (f Format) Splittable(file File) bool {
	return file.Kind == storage.File && file.Size > 0 && file.codec() == codec.None &&
		f.Encoding == "" && !overlapsItself(f.Delimiter)
}

func (f File) codec() codec.Codec {
	if c := codec.ForFile(string(f.Path)); c != codec.None || f.Kind != storage.GzipEncoded {
		return c
	}
	return codec.Gzip
}

// NewFile returns the file that a listing describes.
func NewFile(info storage.Info) File {
	return File{Path: info.Path, Kind: info.Kind, Size: info.Size, Version: info.Version}
}

func (f File) info() storage.Info {
	return storage.Info{Path: f.Path, Kind: f.Kind, Size: f.Size, Version: f.Version}
}

// overlapsItself reports whether two matches of delimiter can share bytes, as in
// ";;;". Only a read from the start then knows which one counts.
func overlapsItself(delimiter string) bool {
	for n := 1; n < len(delimiter); n++ {
		if delimiter[:n] == delimiter[len(delimiter)-n:] {
			return true
		}
	}
	return false
}
