// Package fakegcs stands in for Cloud Storage in tests.
package fakegcs

import (
	"net"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/beamtally/beamtally/internal/testenv"
)

// Bucket is the bucket that a server starts with.
const Bucket = "bucket"

// Start runs a server on loopback until the test ends, and points this process and
// its children to it.
func Start(t *testing.T) *fakestorage.Server {
	t.Helper()
	// The server must be told its own address, so a free port is found first.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	address := listener.Addr().(*net.TCPAddr)
	testenv.Must(t, listener.Close())
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{
		Scheme: "http", Host: "127.0.0.1", Port: uint16(address.Port), PublicHost: address.String(),
	})
	testenv.Must(t, err)
	t.Cleanup(server.Stop)
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: Bucket})
	t.Setenv("STORAGE_EMULATOR_HOST", address.String())
	return server
}
