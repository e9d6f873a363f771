package gcs_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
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
		server.CreateObject(fakestorage.Object{BucketName: fakegcs.Bucket, Name: name})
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

func TestMoveLeavesNoDeletedCopy(t *testing.T) {
	for _, answer := range []string{"given", "lost", "unknown call"} {
		var deletes atomic.Int64
		fakegcs.Start(t, func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.Method == http.MethodDelete:
					deletes.Add(1)
				case fakegcs.IsMove(r) && answer == "lost":
					next.ServeHTTP(httptest.NewRecorder(), r)
					panic(http.ErrAbortHandler)
				case fakegcs.IsMove(r) && answer == "unknown call":
					http.NotFound(w, r)
					return
				}
				next.ServeHTTP(w, r)
			})
		})
		files := writeObject(t, "gs://bucket/dir/from")
		testenv.Must(t, files.Rename(t.Context(), storage.Info{Path: "gs://bucket/dir/from"}, "gs://bucket/dir/to"))
		left, err := files.List(t.Context(), "gs://bucket/dir")
		if err != nil || len(left) != 1 || left[0].Path.Base() != "to" || (deletes.Load() > 0) != (answer == "unknown call") {
			t.Errorf("%s: %v, %v, after %d deletes", answer, left, err, deletes.Load())
		}
	}
}

func TestFailedMoveIsNotTakenForAnOlderTarget(t *testing.T) {
	var files storage.FileSystem
	fakegcs.Start(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !fakegcs.IsMove(r) {
				next.ServeHTTP(w, r)
				return
			}
			http.Error(w, fmt.Sprint(files.Remove(r.Context(), "gs://bucket/from")), http.StatusServiceUnavailable)
		})
	})
	files = writeObject(t, "gs://bucket/from")
	testenv.Must(t, storage.WriteFile(t.Context(), files, "gs://bucket/to", storage.WriteOptions{}, []byte("earlier")))
	if err := files.Rename(t.Context(), storage.Info{Path: "gs://bucket/from"}, "gs://bucket/to"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func writeObject(t *testing.T, path storage.Path) storage.FileSystem {
	files, err := storage.Config{}.FileSystem(path)
	testenv.Must(t, err)
	testenv.Must(t, storage.WriteFile(t.Context(), files, path, storage.WriteOptions{}, []byte("content")))
	return files
}

func TestDamagedDownloadIsRefused(t *testing.T) {
	fakegcs.Start(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			if answer.Body.String() == "content" {
				answer.Body.Bytes()[0] = 'k'
			}
			_, _ = answer.Body.WriteTo(w)
		})
	})
	files := writeObject(t, "gs://bucket/file")
	info, err := files.Stat(t.Context(), "gs://bucket/file")
	testenv.Must(t, err)
	r, err := files.Open(t.Context(), info, 0, info.Size)
	testenv.Must(t, err)
	defer r.Close()
	if _, err := io.ReadFull(r, make([]byte, info.Size)); !strings.Contains(fmt.Sprint(err), "CRC") {
		t.Errorf("got %v", err)
	}
}
