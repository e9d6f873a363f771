package storage

import "io/fs"

func identity(fs.FileInfo) (version uint64, owner, group string) { return 0, "", "" }

// syncFolder does nothing, because Windows has no call for it.
func syncFolder(string) error { return nil }
