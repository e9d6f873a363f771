// Package clusters starts real servers on loopback for the integration tests.
package clusters

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

// Script starts and stops the servers.
var Script = filepath.Join(testenv.Root(), "internal", "cluster", "cluster")

// Start runs servers until the test ends, and points this process and its children to them. It returns
// their folder, and what is added to their usual ports.
func Start(t *testing.T, kinds ...string) (state string, offset int) {
	// Ports below those that the kernel hands out. The script refuses one in use.
	state, offset = t.TempDir(), 2000+200*rand.IntN(50)
	t.Setenv("CLUSTER_STATE", state)
	t.Setenv("CLUSTER_PORT_OFFSET", fmt.Sprint(offset))
	t.Cleanup(func() { testenv.Run(t, Script, "stop") })
	for _, kind := range kinds {
		testenv.Run(t, Script, kind)
		if kind == "s3" {
			t.Setenv("AWS_ENDPOINT_URL", fmt.Sprint("http://127.0.0.1:", 8133+offset))
		}
	}
	return state, offset
}
