//go:build !windows

package errno

import "syscall"

const (
	notEmpty    = syscall.ENOTEMPTY
	otherDevice = syscall.EXDEV
	closedPipe  = syscall.EPIPE
	closingPipe = syscall.EPIPE
)
