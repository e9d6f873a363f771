package flat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/beamtally/beamtally/io/storage/driver"
)

// Patience is how long a call may go without progress. Left alone, a client can wait or retry for ever.
var Patience = time.Minute

var errSilent = errors.New("no answer")

// watchdog cancels its context when it stays armed for Patience. Unlike a
// deadline, it lets a long transfer go on while bytes move.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	service string

	mu    sync.Mutex
	timer *time.Timer
}

type watchdogKey struct{}

// newWatchdog returns one that is armed.
func (b Bucket) newWatchdog(ctx context.Context) *watchdog {
	w := &watchdog{service: b.Service}
	w.ctx, w.cancel = context.WithCancelCause(context.WithValue(ctx, watchdogKey{}, w))
	w.timer = time.AfterFunc(Patience, func() { w.cancel(errSilent) })
	return w
}

func (w *watchdog) arm() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Reset(Patience)
}

// noteProgress starts the wait again, if there is one.
func (w *watchdog) noteProgress() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer.Stop() {
		w.timer.Reset(Patience)
	}
}

// disarm ends a call and explains its error.
func (w *watchdog) disarm(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	if err != nil && errors.Is(context.Cause(w.ctx), errSilent) {
		return fmt.Errorf("%w from %s in %v: %s", errSilent, w.service, Patience, err.Error())
	}
	return err
}

func (w *watchdog) stop() {
	_ = w.disarm(nil)
	w.cancel(nil)
}

func (b Bucket) call(ctx context.Context, op string, path driver.Path, request func(context.Context) error) error {
	w := b.newWatchdog(ctx)
	defer w.stop()
	return driver.PathError(op, path, w.disarm(request(w.ctx)))
}

type watchedReader struct {
	r io.ReadCloser
	*watchdog
}

func (w watchedReader) Read(p []byte) (int, error) {
	w.arm()
	n, err := w.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		n = 0 // with the last bytes, a wrong checksum would go unnoticed by io.ReadFull
	}
	return n, w.disarm(err)
}

func (w watchedReader) Close() error {
	defer w.stop()
	return w.r.Close()
}

type watchedWriter struct {
	w io.Writer
	*watchdog
}

func (w watchedWriter) Write(p []byte) (int, error) {
	w.arm()
	n, err := w.w.Write(p)
	return n, w.disarm(err)
}
