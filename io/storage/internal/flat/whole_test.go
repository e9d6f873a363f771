package flat

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestChecksumErrorReachesACallerWhoKnowsTheSize(t *testing.T) {
	wrong := errors.New("wrong checksum")
	for name, timing := range map[string]func(io.Reader) io.Reader{"with the last bytes": iotest.DataErrReader, "after them": iotest.HalfReader} {
		body := timing(io.MultiReader(strings.NewReader("content"), iotest.ErrReader(wrong)))
		if _, err := io.ReadFull(&wholeReader{io.NopCloser(body), 7}, make([]byte, 7)); !errors.Is(err, wrong) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
