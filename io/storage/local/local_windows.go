package local

import "io/fs"

func inode(fs.FileInfo) uint64 { return 0 }

func owners(fs.FileInfo) (owner, group string) { return "", "" }

// syncFolder does nothing, because Windows has no call for it.
func syncFolder(string) error { return nil }
