package localprism

import (
	"testing"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"golang.org/x/sys/unix"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

func TestServerAnswersOnlyOnLoopback(t *testing.T) {
	server, err := Start()
	testenv.Must(t, err)
	_, err = server.Jobs.GetJobs(t.Context(), &jobpb.GetJobsRequest{})
	testenv.Must(t, err)
	ports, err := openPorts()
	if err != nil || len(ports) != 1 {
		t.Fatalf("the ports are %v, %v", ports, err)
	}
	for port, fd := range ports {
		if device, err := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device != "lo" {
			t.Errorf("port %d is bound to the device %q, %v", port, device, err)
		}
	}
}
