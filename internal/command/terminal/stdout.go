package terminal

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/text/transform"
)

// readerLeft is noted here because the error itself may not survive its runner.
var readerLeft atomic.Bool

// Stdout returns standard output: byte for byte, or escaped if it is a terminal.
// Closing it flushes it and leaves standard output open.
func Stdout() io.WriteCloser {
	if Is(os.Stdout) {
		return transform.NewWriter(stdout{}, escaper{})
	}
	return stdout{}
}

type stdout struct{}

func (stdout) Write(p []byte) (int, error) {
	n, err := os.Stdout.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		readerLeft.Store(true)
	}
	return n, err
}

func (stdout) Close() error { return nil }
