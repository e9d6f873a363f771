package errno

import "golang.org/x/sys/windows"

const (
	otherDevice = windows.ERROR_NOT_SAME_DEVICE
	closedPipe  = windows.ERROR_BROKEN_PIPE
	closingPipe = windows.ERROR_NO_DATA
)
