package command

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseProgramPages unmaps the pages of the program that start-up has touched. They count as resident,
// though most belong to code that will not run again. Those that will are mapped again from the page cache.
func releaseProgramPages() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, they merely stay
	var start, end uintptr
	var readOnlyFile bool
	for line := range strings.Lines(string(mappings)) {
		fields := strings.Fields(line)
		if len(fields) >= 5 {
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			readOnlyFile = err == nil && !strings.Contains(fields[1], "w") && fields[4] != "0"
		}
		// A page that the loader or a debugger has changed is anonymous, and must stay.
		if readOnlyFile && len(fields) == 3 && fields[0] == "Anonymous:" && fields[1] == "0" {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
