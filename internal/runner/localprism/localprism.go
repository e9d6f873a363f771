// Package localprism starts Beam's prism runner within this process, out of reach of
// other machines. Prism listens on every interface, has no setting for that, and runs any
// command that a submitted job names.
package localprism

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
)

// ErrCannotConfine means that prism would answer other machines here.
var ErrCannotConfine = errors.New("prism cannot be kept from answering other machines on this system")

// A Server is prism's job server.
type Server struct {
	Jobs     jobpb.JobServiceClient
	Endpoint string
}

// Start returns the process's one server.
var Start = sync.OnceValues(func() (Server, error) {
	before, err := openPorts()
	if err != nil {
		return Server{}, fmt.Errorf("%w: %w", ErrCannotConfine, err)
	}
	jobs, err := prism.CreateJobServer(context.Background(), prism.Options{})
	if err != nil {
		return Server{}, err
	}
	port, err := confineNewPort(before)
	if err != nil {
		return Server{}, fmt.Errorf("%w: %w", ErrCannotConfine, err)
	}
	return Server{jobs, fmt.Sprint("localhost:", port)}, nil
})

// Use has Beam's prism runner submit to the process's server, unless --endpoint names another.
var Use = sync.OnceValue(func() error {
	if *jobopts.Endpoint != "" {
		return nil
	}
	server, err := Start()
	if err == nil {
		*jobopts.Endpoint, *jobopts.EnvironmentType = server.Endpoint, cmp.Or(*jobopts.EnvironmentType, "loopback")
	}
	return err
})
