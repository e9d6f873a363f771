package errno

import "golang.org/x/sys/windows"

const (
	notEmpty    = windows.ERROR_DIR_NOT_EMPTY
	otherDevice = windows.ERROR_NOT_SAME_DEVICE
	closedPipe  = windows.ERROR_BROKEN_PIPE
	closingPipe = windows.ERROR_NO_DATA
)
