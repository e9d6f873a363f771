package gcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/beamtally/beamtally/io/storage/driver"
)

var errSilent = errors.New("no answer from Cloud Storage")

// watchdog cancels its context when it stays armed for patience. Unlike a
// deadline, it lets a long transfer go on while bytes move.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

// newWatchdog returns one that is armed.
func newWatchdog(ctx context.Context) *watchdog {
	ctx, cancel := context.WithCancelCause(ctx)
	return &watchdog{ctx, cancel, time.AfterFunc(patience, func() { cancel(errSilent) })}
}

func (w *watchdog) arm() { w.timer.Reset(patience) }

// disarm ends a call and explains its error.
func (w *watchdog) disarm(err error) error {
	w.timer.Stop()
	if err != nil && errors.Is(context.Cause(w.ctx), errSilent) {
		return fmt.Errorf("%w in %v: %s", errSilent, patience, err.Error())
	}
	return translate(err)
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

func call(ctx context.Context, op string, path driver.Path, request func(*watchdog) error) error {
	w := newWatchdog(ctx)
	defer w.stop()
	return driver.PathError(op, path, w.disarm(request(w)))
}

type watchedReader struct {
	r io.ReadCloser
	*watchdog
}

func (w watchedReader) Read(p []byte) (int, error) {
	w.arm()
	n, err := w.r.Read(p)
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
