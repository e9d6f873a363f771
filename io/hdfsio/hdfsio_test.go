package hdfsio_test

import _ "github.com/beamtally/beamtally/internal/dev/testenv" // keeps the example from any real cluster
