package engine

import "sync"

// minOpenFiles is what a merge gets when others have taken all.
const minOpenFiles = 4

// maxOpenFiles keeps what all merges hold open well below the process's limit.
var maxOpenFiles = min(800, openFileLimit()*4/5-16)

var openFiles struct {
	sync.Mutex
	taken int
}

// A fileShare is how many files one merge may hold open. Taking one never waits,
// since one merge can feed another. A merge that gets too few makes more passes.
type fileShare int

// take replaces the share with as many of the wanted files as it can get.
func (s *fileShare) take(wanted int) int {
	openFiles.Lock()
	defer openFiles.Unlock()
	others := openFiles.taken - int(*s)
	got := min(wanted, max(maxOpenFiles-others, minOpenFiles))
	*s, openFiles.taken = fileShare(got), others+got
	return got
}

func (s *fileShare) release() { s.take(0) }
