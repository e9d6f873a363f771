// Package fakegcs stands in for Cloud Storage in tests.
package fakegcs

import (
	"net"
	"net/http"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// Bucket is the bucket that a server starts with.
const Bucket = "bucket"

// A Habit is one way in which the service differs from a server on loopback.
type Habit func(next http.Handler) http.Handler

// Serve runs a server on loopback until stop is called, and returns its address.
func Serve(habits ...Habit) (server *fakestorage.Server, address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", nil, err
	}
	address = listener.Addr().String()
	server, err = fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, Scheme: "http", PublicHost: address, ExternalURL: "http://" + address})
	if err != nil {
		return nil, "", nil, err
	}
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: Bucket})
	front := &http.Server{Handler: server.HTTPHandler()}
	for _, habit := range habits {
		front.Handler = habit(front.Handler)
	}
	go func() { _ = front.Serve(listener) }() // until it is closed
	return server, address, func() { _ = front.Close() }, nil
}

// Start runs a server until the test ends, and points this process and its children to it.
func Start(t *testing.T, habits ...Habit) *fakestorage.Server {
	t.Helper()
	server, address, stop, err := Serve(habits...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	t.Setenv("STORAGE_EMULATOR_HOST", address)
	return server
}
