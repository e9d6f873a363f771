package pipelines_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/words"
)

// Prism runs any command that a submitted job names.
func TestPrismListensOnlyOnLoopback(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, filepath.Join(dir, "in"), "a\n")
	_, err := run("prism", func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
		return p.WordCount(ctx, filesIn(dir, "in", "out"), words.Params{})
	})
	testenv.Must(t, err)
	descriptors, err := os.ReadDir("/proc/self/fd")
	testenv.Must(t, err)
	listeners := 0
	for _, descriptor := range descriptors {
		fd, _ := strconv.Atoi(descriptor.Name())
		if listens, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); listens != 1 {
			continue
		}
		var ip net.IP
		switch address, _ := unix.Getsockname(fd); address := address.(type) {
		case *unix.SockaddrInet4:
			ip = address.Addr[:]
		case *unix.SockaddrInet6:
			ip = address.Addr[:]
		default:
			continue
		}
		if listeners++; !ip.IsLoopback() {
			t.Errorf("a port is open on %v", ip)
		}
	}
	if listeners == 0 {
		t.Error("prism has no port")
	}
}
