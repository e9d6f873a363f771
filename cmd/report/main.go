// Report summarises the output of a word count or a date count, in the terminal or
// as a page.
package main

import (
	"context"
	"os"

	"github.com/beamtally/beamtally/internal/command/report"
	"github.com/beamtally/beamtally/internal/command/terminal"
)

func main() {
	os.Exit(terminal.Run("report", func(ctx context.Context) error { return report.Run(ctx, os.Args[1:]) }))
}
