package main

import (
	"os"
	"syscall"
)

func peakMemory(process *os.ProcessState) uint64 {
	return uint64(process.SysUsage().(*syscall.Rusage).Maxrss) << 10
}

// settleDisk keeps one contender from paying for the writes of another.
func settleDisk() { syscall.Sync() }
