//go:build !linux

package storage

import (
	"io"
	"os"
)

func widenPipe(*os.File) {}

func writeDurably(f *os.File, path Path, _ int64, fill func(io.Writer) error) error {
	if err := fill(f); err != nil {
		return err
	}
	return pathError("write", path, f.Sync())
}
