// Dfs lists, copies and removes files on local disks, HDFS and Cloud Storage, in the
// syntax of `hadoop fs`.
package main

import (
	"context"
	"os"

	"github.com/beamtally/beamtally/internal/command/dfs"
	"github.com/beamtally/beamtally/internal/command/terminal"
)

func main() {
	os.Exit(terminal.Run("dfs", func(ctx context.Context) error { return dfs.Run(ctx, os.Args[1:]) }))
}
