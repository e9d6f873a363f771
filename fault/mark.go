package fault

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strings"
)

// A runner puts the text of an error inside its own plans and stack traces. There it
// is found by these marks. The digests of the errors that it wraps stand before its text.
const (
	markStart = "<<beamtally "
	markEnd   = " :beamtally>>"
)

// Mark returns the error of a DoFn in a form that [Cause] can find again. It returns
// nil for nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	if _, already := errors.AsType[marked](err); already {
		return err
	}
	return marked{err}
}

type marked struct{ error }

func (m marked) Unwrap() error { return m.error }

// Error is valid UTF-8, or gRPC would refuse to carry it.
func (m marked) Error() string {
	digests := digestsOf(m.error)
	for _, kind := range []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission} {
		if errors.Is(m.error, kind) { // as an error number is, without wrapping it
			digests = append(digests, digestOf(kind))
		}
	}
	return markStart + strings.Join(digests, ",") + ": " + strings.ToValidUTF8(m.error.Error(), "\ufffd") + markEnd
}

// digestsOf covers the innermost errors, which is where the kinds are.
func digestsOf(err error) (digests []string) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			digests = append(digests, digestsOf(inner)...)
		}
		return digests
	}
	if inner := errors.Unwrap(err); inner != nil {
		return digestsOf(inner)
	}
	return []string{digestOf(err)}
}

func digestOf(err error) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(err.Error()))) }

// Cause returns the error that a DoFn gave to [Mark], from the error of its runner.
// With [errors.Is], it matches the same plain error values as the original, including
// one's own. Cause returns nil if no DoFn has failed in that way.
func Cause(err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[marked](err); ok {
		return inner.error
	}
	_, rest, _ := strings.Cut(err.Error(), markStart)
	digests, rest, _ := strings.Cut(rest, ": ")
	if message, _, whole := strings.Cut(rest, markEnd); whole {
		return carried{message, digests}
	}
	return nil
}

// carried is an error that has come through a runner.
type carried struct{ message, digests string }

func (c carried) Error() string { return c.message }

func (c carried) Is(target error) bool { return strings.Contains(c.digests, digestOf(target)) }
