package cmdtest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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

func TestJobOnABucketWithHabits(t *testing.T) {
	var most atomic.Int64
	for name, habit := range map[string]fakegcs.Habit{
		"slow": fakegcs.Latency(20*time.Millisecond, &most), "faulty": fakegcs.Faults(23), "closed": fakegcs.RightsOnlyIn("team"),
	} {
		t.Run(name, func(t *testing.T) {
			server := fakegcs.Start(t, habit)
			for i := range 60 {
				server.CreateObject(fakestorage.Object{
					ObjectAttrs: fakestorage.ObjectAttrs{BucketName: fakegcs.Bucket, Name: fmt.Sprintf("team/in/%d/file", i)}, Content: []byte("word\n"),
				})
			}
			testenv.Run(t, "wordcount", "--recursive", "gs://bucket/team", "gs://bucket/team/out")
			testenv.Run(t, "wordcount", "--overwrite", "gs://bucket/team/in/1*/*", "gs://bucket/team/out")
			if got, _ := testenv.Run(t, "dfs", "-cat", "gs://bucket/team/out/*"); got != "word\t11\n" {
				t.Errorf("got %q", got)
			}
			if name == "closed" {
				testenv.Fails(t, exec.Command("wordcount", "gs://bucket/other"), "permission denied", "gcloud auth")
			}
		})
	}
	if most.Load() < 10 {
		t.Errorf("at most %d calls were under way at once", most.Load())
	}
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

func TestObjectWithTheNameOfAFolder(t *testing.T) {
	server := fakegcs.Start(t)
	for command, want := range map[string]string{
		"wordcount gs://bucket/data/":              "inner\t1\n",
		"wordcount gs://bucket/data/*":             "inner\t1\n",
		"dfs -rm gs://bucket/data":                 "data/file",
		"dfs -rm -r gs://bucket/data/":             "data",
		"dfs -mv gs://bucket/data " + t.TempDir():  "data/file",
		"dfs -mv gs://bucket/data/ " + t.TempDir(): "data",
	} {
		for name, content := range map[string]string{"data": "outer", "data/file": "inner"} {
			server.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: fakegcs.Bucket, Name: name}, Content: []byte(content)})
		}
		words := strings.Fields(command)
		got, _ := testenv.Run(t, words[0], words[1:]...)
		if words[0] == "dfs" {
			left, err := server.ListObjectsWithOptionsPaginated(fakegcs.Bucket, fakestorage.ListOptions{})
			if err != nil || len(left.Objects) != 1 {
				t.Fatalf("%s left %v, %v", command, left.Objects, err)
			}
			got = left.Objects[0].Name
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestStoredResultsAreReportedAndReplaced(t *testing.T) {
	for _, format := range []string{"format-0", "format-1"} {
		dir := t.TempDir()
		testenv.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), "testdata/results", format))))
		if got, _ := testenv.Run(t, "report", dir+"/dates"); !strings.Contains(got, "Busiest days\n  2024-03-01 2") {
			t.Errorf("%s: got %s", format, got)
		}
		testenv.Run(t, "dedup", "--overwrite", "--output="+dir+"/words-tsv", dir+"/dates")
	}
}
