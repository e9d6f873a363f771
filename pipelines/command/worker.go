package command

import (
	"os"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// initBeam never returns in a worker, which keeps the default signals.
func initBeam() {
	if beamFlag("worker") == "true" {
		go exitWithParent()
	}
	beam.Init()
}

// exitWithParent ends a worker that would otherwise keep its memory for ever. Beam
// has it wait to be killed, but outside a container only its boot program is.
func exitWithParent() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
	os.Exit(0)
}
