// Package stdout prints users' text so that it cannot act on a terminal.
package stdout

import (
	"errors"
	"io"
	"os"

	"golang.org/x/text/transform"

	"github.com/beamtally/beamtally/internal/errno"
)

// ErrReaderLeft means that the other end of the pipe has been closed, as head does.
var ErrReaderLeft = errors.New("the reader of standard output has left")

// Open returns standard output: byte for byte, or escaped if it is a terminal.
// Closing it flushes it and leaves standard output open.
func Open() io.WriteCloser {
	if IsTerminal(os.Stdout) {
		return transform.NewWriter(plain{}, escaper{})
	}
	return plain{}
}

// Print writes text that the program itself made. Nobody need be reading it.
func Print(text string) error {
	_, err := plain{}.Write([]byte(text))
	return UnlessReaderLeft(err)
}

// UnlessReaderLeft returns nil in place of [ErrReaderLeft].
func UnlessReaderLeft(err error) error {
	if errors.Is(err, ErrReaderLeft) {
		return nil
	}
	return err
}

type plain struct{}

func (plain) Write(p []byte) (int, error) {
	n, err := os.Stdout.Write(p)
	if errno.IsClosedPipe(err) {
		err = ErrReaderLeft
	}
	return n, err
}

func (plain) Close() error { return nil }
