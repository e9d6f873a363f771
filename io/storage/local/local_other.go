//go:build !linux

package local

import (
	"io"
	"os"

	"github.com/beamtally/beamtally/io/storage/driver"
)

func widenPipe(*os.File) {}

func writeDurably(f *os.File, path driver.Path, _ int64, fill func(io.Writer) error) error {
	if err := fill(f); err != nil {
		return err
	}
	return driver.PathError("write", path, f.Sync())
}
