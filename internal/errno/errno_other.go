//go:build !windows

package errno

import "syscall"

const (
	otherDevice = syscall.EXDEV
	closedPipe  = syscall.EPIPE
	closingPipe = syscall.EPIPE
)
