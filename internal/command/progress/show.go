// Package progress shows how far long work has come, on a terminal.
package progress

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

const (
	delay    = time.Second
	interval = 200 * time.Millisecond
	// rewrite returns to the start of the line and clears it.
	rewrite = "\r\x1b[K"
)

// Show keeps a line of status on standard error, from a second after now until stop
// is called, if that is a terminal. An empty status is not drawn.
func Show(status func(elapsed time.Duration) string) (stop func()) {
	fd := int(os.Stderr.Fd())
	if !term.IsTerminal(fd) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	start, done := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		shown := ""
		draw := func(line string) {
			// A line that wrapped could not be rewritten.
			if width, _, err := term.GetSize(fd); err == nil && width > 0 {
				line = line[:min(len(line), width-1)]
			}
			if line != shown {
				fmt.Fprint(os.Stderr, rewrite, line)
			}
			shown = line
		}
		defer draw("")
		for wait := delay; ; wait = interval {
			select {
			case <-done:
				return
			case <-time.After(wait):
				draw(status(time.Since(start)))
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		drawing.Wait()
	})
}

// Transfer describes work on total bytes, or on an unknown number if that is 0.
func Transfer(verb string, done, total int64, elapsed time.Duration) string {
	rate := float64(done) / elapsed.Seconds()
	if total < done || total == 0 || done == 0 {
		return fmt.Sprintf("%s %s, %s/s", verb, humanize.Bytes(uint64(done)), humanize.Bytes(uint64(rate)))
	}
	left := time.Duration(float64(total-done)/rate+1) * time.Second
	return fmt.Sprintf("%s %s of %s (%d%%), %s/s, %v left", verb, humanize.Bytes(uint64(done)),
		humanize.Bytes(uint64(total)), done*100/total, humanize.Bytes(uint64(rate)), left)
}
