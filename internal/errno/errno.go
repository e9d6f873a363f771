// Package errno knows the errors that Windows numbers in its own way.
package errno

import "errors"

// IsOtherDevice reports whether a rename has failed because it would leave its disk.
func IsOtherDevice(err error) bool { return errors.Is(err, otherDevice) }

// IsClosedPipe reports whether a write has failed because nobody reads any more.
func IsClosedPipe(err error) bool { return errors.Is(err, closedPipe) || errors.Is(err, closingPipe) }
