package engine

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func preferHugePages(memory []byte) {
	toPageStart := -int(uintptr(unsafe.Pointer(&memory[0]))) & (os.Getpagesize() - 1)
	_ = unix.Madvise(memory[toPageStart:], unix.MADV_HUGEPAGE) // only a hint
}
