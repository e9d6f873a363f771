package cmdtest

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/fakegcs"
	"github.com/beamtally/beamtally/internal/dev/testenv/scripts"
)

func TestMain(m *testing.M) { os.Exit(testenv.WithCommands(m)) }

func TestScripts(t *testing.T) { scripts.Run(t, "script", "") }

func TestScriptsOnLocalDisk(t *testing.T) {
	scripts.Run(t, "anywhere", filepath.Join(t.TempDir(), "root"))
}

func TestScriptsOnCloudStorage(t *testing.T) {
	fakegcs.Start(t)
	scripts.Run(t, "anywhere", "gs://bucket/root")
}

// A range of such an object is, by default, the whole of it decompressed.
func TestGzipEncodedObjectCountsOnce(t *testing.T) {
	server := fakegcs.Start(t)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(strings.Repeat("word\n", 1000)))
	testenv.Must(t, w.Close())
	for _, name := range []string{"in/plain", "in/named.gz"} {
		server.CreateObject(fakestorage.Object{
			ObjectAttrs: fakestorage.ObjectAttrs{BucketName: fakegcs.Bucket, Name: name, ContentEncoding: "gzip"}, Content: packed.Bytes(),
		})
	}
	if got, _ := testenv.Run(t, "wordcount", "-Dmapred.max.split.size=10", "gs://bucket/in"); got != "word\t2000\n" {
		t.Errorf("got %q", got)
	}
}
