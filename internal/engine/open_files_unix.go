//go:build unix

package engine

import "syscall"

func openFileLimit() int {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // or the usual one stays
	return int(min(limit.Cur, 1<<20))
}
