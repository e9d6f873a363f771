package command

import (
	"fmt"
	"os"
	"time"

	"github.com/beamtally/beamtally/internal/command/progress"
	"github.com/beamtally/beamtally/internal/runner/meter"
	"github.com/beamtally/beamtally/internal/text/stdout"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/pipelines"
)

// showProgress keeps a line of status for the work that the meter counts.
func (i *invocation) showProgress(job *pipelines.Job, runner pipelines.Runner) (m *meter.Meter, stop func()) {
	m = &meter.Meter{}
	// Typed input and Beam's log would get in the way of the line.
	typed := job.Input.Pipe() == storage.Stdin && stdout.IsTerminal(os.Stdin)
	if i.quiet || i.verbose || typed {
		return m, func() {}
	}
	size := job.Input.Size()
	if job.Input.Pipe() != "" {
		size = 0
	}
	stop = progress.Show(func(elapsed time.Duration) string {
		read, toMerge := m.Read.Load(), m.ToMerge.Load()
		switch {
		case runner.Remote:
			return fmt.Sprintf("running on %s for %v", runner.Name, elapsed.Truncate(time.Second))
		case toMerge > 0:
			parts := int64(max(i.Files.Output.Parts, 1))
			percent := m.Merged.Load() * 100 / toMerge * m.PartsBegun.Load() / parts
			return fmt.Sprintf("merging, %d%%", min(percent, 100))
		case size > 0 && read >= size:
			return "sorting"
		}
		return progress.Transfer("read", read, size, elapsed)
	})
	// What goes into a pipe often ends up on the same terminal.
	if stat, err := os.Stdout.Stat(); err != nil || !stat.Mode().IsRegular() {
		m.BeforePrinting = stop
	}
	return m, stop
}
