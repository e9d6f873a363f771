package gcs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/fakegcs"
	"github.com/beamtally/beamtally/internal/dev/testenv/storagetest"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/internal/flat"
)

func TestCloudStorage(t *testing.T) {
	fakegcs.Start(t)
	storagetest.Run(t, storage.Config{}, "gs://bucket/suite")
}

func TestCloudStorageListsAllPagesOnce(t *testing.T) {
	server := fakegcs.Start(t)
	const files = 2500
	names := []string{"dir/", "dir/sub/a", "dir/sub/b"}
	for i := range files {
		names = append(names, fmt.Sprint("dir/é", i))
	}
	for _, name := range names {
		server.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: fakegcs.Bucket, Name: name}})
	}
	matches, _, err := storage.Config{}.Glob(t.Context(), "gs://bucket/dir/*")
	if err != nil || len(matches) != files+1 {
		t.Errorf("got %d entries and %v, want the files and one folder", len(matches), err)
	}
}

func TestChangedObjectIsNotReadFromACache(t *testing.T) {
	fakegcs.Start(t, fakegcs.Public)
	files, err := storage.Config{}.FileSystem("gs://bucket/")
	testenv.Must(t, err)
	for _, content := range []string{"first", "second"} {
		testenv.Must(t, storage.WriteFile(t.Context(), files, "gs://bucket/claim", storage.WriteOptions{}, []byte(content)))
		if got, err := storage.ReadFile(t.Context(), files, "gs://bucket/claim"); string(got) != content {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func shortenPatience(t *testing.T) {
	usual := flat.Patience
	flat.Patience = 500 * time.Millisecond
	t.Cleanup(func() { flat.Patience = usual })
}

func TestSilentServerIsNamed(t *testing.T) {
	shortenPatience(t)
	t.Setenv("STORAGE_EMULATOR_HOST", testenv.SilentServer(t))
	if _, _, err := (storage.Config{}).Glob(t.Context(), "gs://bucket/x"); !strings.Contains(fmt.Sprint(err), "gs://bucket/x: no answer from Cloud Storage") {
		t.Errorf("got %v", err)
	}
}
