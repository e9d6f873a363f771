package gcs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/fakegcs"
	"github.com/beamtally/beamtally/internal/dev/testenv/storagetest"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/gcs"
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

func TestSilentServerIsNamed(t *testing.T) {
	gcs.ShortenPatience(t)
	t.Setenv("STORAGE_EMULATOR_HOST", testenv.SilentServer(t))
	if _, _, err := (storage.Config{}).Glob(t.Context(), "gs://bucket/x"); !strings.Contains(fmt.Sprint(err), "gs://bucket/x: no answer from Cloud Storage") {
		t.Errorf("got %v", err)
	}
}
