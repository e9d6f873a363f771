//go:build !unix

package engine

func openFileLimit() int { return 1024 }
