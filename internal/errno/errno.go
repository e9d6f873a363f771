// Package errno knows the errors that Windows numbers in its own way.
package errno

import (
	"errors"
	"syscall"
)

// IsOtherDevice reports whether a rename has failed because it would leave its disk.
func IsOtherDevice(err error) bool { return errors.Is(err, otherDevice) }

// IsClosedPipe reports whether a write has failed because nobody reads any more.
func IsClosedPipe(err error) bool { return errors.Is(err, closedPipe) || errors.Is(err, closingPipe) }

// IsNotEmpty reports whether a folder has not been removed because something is in it.
func IsNotEmpty(err error) bool { return errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, notEmpty) }
