// Package fakegcs stands in for Cloud Storage in tests.
package fakegcs

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// Bucket is the bucket that a server starts with.
const Bucket = "bucket"

// A Habit is one way in which the service differs from a server on loopback.
type Habit func(next http.Handler) http.Handler

// Serve runs a server on loopback until stop is called, and returns its URL. If certificate names a file, the
// server speaks TLS and offers HTTP/2, as the service does, and the file gets what a client must trust.
func Serve(certificate string, habits ...Habit) (server *fakestorage.Server, url string, stop func(), err error) {
	front, scheme := httptest.NewUnstartedServer(nil), "http"
	if certificate != "" {
		scheme = "https"
	}
	address := front.Listener.Addr().String()
	server, err = fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, Scheme: scheme, PublicHost: address, ExternalURL: scheme + "://" + address})
	if err != nil {
		return nil, "", nil, err
	}
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: Bucket})
	front.Config.Handler, front.Config.ErrorLog = withMove(server), log.New(io.Discard, "", 0)
	for _, habit := range habits {
		front.Config.Handler = habit(front.Config.Handler)
	}
	if certificate == "" {
		front.Start()
	} else {
		front.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
		front.StartTLS()
		err = os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600)
	}
	return server, front.URL, func() { _ = front.Config.Close() }, err
}

// Start runs a server until the test ends, and points this process and its children to it.
func Start(t *testing.T, habits ...Habit) *fakestorage.Server {
	t.Helper()
	return start(t, "", habits)
}

// StartSecure is [Start] with TLS and HTTP/2. Only children trust it, and only on Linux.
func StartSecure(t *testing.T, habits ...Habit) *fakestorage.Server {
	t.Helper()
	certificate := filepath.Join(t.TempDir(), "certificate.pem")
	t.Setenv("SSL_CERT_FILE", certificate)
	return start(t, certificate, habits)
}

func start(t *testing.T, certificate string, habits []Habit) *fakestorage.Server {
	server, url, stop, err := Serve(certificate, habits...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	t.Setenv("STORAGE_EMULATOR_HOST", url)
	return server
}
