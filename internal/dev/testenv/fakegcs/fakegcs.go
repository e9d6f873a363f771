// Package fakegcs stands in for Cloud Storage in tests.
package fakegcs

import (
	"net"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// Bucket is the bucket that a server starts with.
const Bucket = "bucket"

// Serve runs a server on loopback, and returns its address.
func Serve() (*fakestorage.Server, string, error) {
	// The server must be told its own address, so a free port is found first.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	address := listener.Addr().(*net.TCPAddr)
	_ = listener.Close()
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{
		Scheme: "http", Host: "127.0.0.1", Port: uint16(address.Port), PublicHost: address.String(),
	})
	if err != nil {
		return nil, "", err
	}
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: Bucket})
	return server, address.String(), nil
}

// Start runs a server until the test ends, and points this process and its children
// to it.
func Start(t *testing.T) *fakestorage.Server {
	t.Helper()
	server, address, err := Serve()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	t.Setenv("STORAGE_EMULATOR_HOST", address)
	return server
}
