// Package blocks reads a file as blocks of UTF-8 text that cut no record in two, on
// several goroutines. The formats of text stand on it.
package blocks

import (
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

// Slack is the spare capacity after a block's text, which lets scanning and hashing
// read whole vectors.
const Slack = 64

// A Block is some text. Its user may change it, and append to it.
type Block struct {
	Text []byte
	// KnownASCII is set if the text has been checked, and has no other byte.
	KnownASCII bool
	// Offset is where it starts within the file's text.
	Offset int64
	// linesBefore is counted only in a pipe, which cannot be read again.
	linesBefore int64
	// turn is set while Text is a huge one. usual is then the buffer to go back to.
	turn  turns
	usual []byte
}

// Settings says how bytes become text. Its fields are documented in textfile.Params.
type Settings struct {
	Encoding string
	Raw      bool
	MaxLine  int
	// BlockSize and PieceSize are for tests: how much is read at a time, and how much
	// of a file one goroutine takes at a time.
	BlockSize int
	PieceSize int64
}

const (
	// DefaultMaxLine is the longest line or word that is accepted unless asked.
	DefaultMaxLine = 256 << 20
	// LargestMaxLine keeps each offset within a table in 32 bits.
	LargestMaxLine = 1 << 30
)

// Splittable reports whether text can be read from the middle of file.
func (s Settings) Splittable(file record.File) bool {
	return file.Kind == storage.File && file.Size > 0 && (file.Codec() == codec.None || file.Section > 0) && s.Encoding == ""
}
