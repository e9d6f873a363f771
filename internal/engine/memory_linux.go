package engine

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func preferHugePages(memory []byte) { advise(memory, unix.MADV_HUGEPAGE) }

func discardPages(memory []byte) { advise(memory, unix.MADV_DONTNEED) }

// advise gives a hint about the pages that lie wholly within memory.
func advise(memory []byte, advice int) {
	withinPage := os.Getpagesize() - 1
	memory = memory[-int(uintptr(unsafe.Pointer(&memory[0])))&withinPage:]
	_ = unix.Madvise(memory[:len(memory)&^withinPage], advice)
}
