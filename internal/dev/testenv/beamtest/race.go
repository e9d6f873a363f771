//go:build race

package beamtest

// When a job fails on prism, Beam's harness closes its channel of responses without waiting for the
// bundles that send on it. The race detector reports that now and then, and fails whichever test is running.
func init() { RunnersForFailure = []string{"direct"} }
