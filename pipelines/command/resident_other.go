//go:build !linux

package command

func releaseProgramPages() {}
