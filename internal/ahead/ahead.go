// Package ahead hides the latency of calls whose results are needed in order.
package ahead

import "iter"

// Map yields what work makes of each item, in order, with up to so many calls under way. Calls that
// have begun go on after the loop is left.
func Map[T, R any](items []T, atOnce int, work func(T) (R, error)) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		var begun []*Future[R]
		for next := 0; next < len(items) || len(begun) > 0; begun = begun[1:] {
			for ; next < len(items) && len(begun) < max(atOnce, 1); next++ {
				item := items[next]
				begun = append(begun, Start(func() (R, error) { return work(item) }))
			}
			if !yield(begun[0].Wait()) {
				return
			}
		}
	}
}

// A Future is the result of a call that may still be under way.
type Future[R any] struct {
	done   chan struct{}
	result R
	err    error
}

// Start calls work on a goroutine of its own.
func Start[R any](work func() (R, error)) *Future[R] {
	f := &Future[R]{done: make(chan struct{})}
	go func() {
		defer close(f.done)
		f.result, f.err = work()
	}()
	return f
}

// Wait may be called any number of times.
func (f *Future[R]) Wait() (R, error) {
	<-f.done
	return f.result, f.err
}

// Ended reports whether Wait would return at once.
func (f *Future[R]) Ended() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// Err is Wait for the error alone. A nil Future has none.
func (f *Future[R]) Err() error {
	if f == nil {
		return nil
	}
	_, err := f.Wait()
	return err
}
