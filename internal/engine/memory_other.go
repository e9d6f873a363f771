//go:build !linux

package engine

func preferHugePages([]byte) {}

func discardPages([]byte) {}
