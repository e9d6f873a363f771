//go:build integration

package s3

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/clusters"
	"github.com/beamtally/beamtally/io/storage/driver"
	"github.com/beamtally/beamtally/io/storage/internal/flat"
)

func TestLargeObjectsOnSeaweedFS(t *testing.T) {
	clusters.Start(t, "s3")
	files, err := Open(Settings{}, "bucket")
	testenv.Must(t, err)
	b, ctx := files.(flat.Bucket).Store.(bucket), t.Context()
	content := make([]byte, 12<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	write := func(path driver.Path, failure error) error {
		return files.Write(ctx, path, driver.WriteOptions{}, func(w io.Writer) error {
			_, err := w.Write(content)
			return errors.Join(err, failure)
		})
	}
	wantContent := func(files driver.FileSystem, path driver.Path) {
		r, err := files.Open(ctx, driver.Info{Path: path}, 0, driver.ToEnd)
		testenv.Must(t, err)
		defer r.Close()
		if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, content) {
			t.Errorf("%s has %d other bytes, %v", path, len(got), err)
		}
	}
	wantUploads := func(want int) {
		t.Helper()
		if open, err := b.client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: b.name}); err != nil || len(open.Uploads) != want {
			t.Errorf("got %+v, %v; want %d unfinished uploads", open, err, want)
		}
	}

	defer func(usual int64) { copyPartSize = usual }(copyPartSize)
	copyPartSize = minPartSize
	testenv.Must(t, write("s3://bucket/a", nil))
	testenv.Must(t, files.Rename(ctx, driver.Info{Path: "s3://bucket/a"}, "s3://bucket/b"))
	wantContent(files, "s3://bucket/b")

	if err := write("s3://bucket/c", io.ErrClosedPipe); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	wantUploads(0)
	_, err = b.Put(ctx, "job/killed", driver.WriteOptions{}, false).Write(content)
	testenv.Must(t, err)
	wantUploads(1)
	testenv.Must(t, files.RemoveAll(ctx, "s3://bucket/job"))
	wantUploads(0)

	// A folder that has been filled since it was seen empty must outlive the removal of its marker.
	testenv.Must(t, write("s3://bucket/full/a", nil))
	_ = b.Delete(ctx, "full/", "")
	wantContent(files, "s3://bucket/full/a")

	// Each answer breaks off after a megabyte or so.
	server, _ := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	proxy := httputil.NewSingleHostReverseProxy(server)
	var calls atomic.Int64
	proxy.ModifyResponse = func(answer *http.Response) error {
		calls.Add(1)
		answer.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(answer.Body, 1<<20), answer.Body}
		return nil
	}
	breaking := httptest.NewServer(proxy)
	defer breaking.Close()
	files, err = Open(SettingsOf(map[string]string{"fs.s3a.endpoint": strings.TrimPrefix(breaking.URL, "http://"), "fs.s3a.connection.ssl.enabled": "false"}, "bucket"), "bucket")
	testenv.Must(t, err)
	wantContent(files, "s3://bucket/b")
	if calls.Load() < 12 {
		t.Errorf("only %d answers were broken", calls.Load())
	}

	files, _ = Open(Settings{}, "absent")
	if _, err := files.Stat(ctx, "s3://absent/x"); !strings.Contains(fmt.Sprint(err), "the bucket does not exist") {
		t.Errorf("got %v", err)
	}
}
