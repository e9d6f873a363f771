package storage_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/fakegcs"
	"github.com/beamtally/beamtally/internal/dev/testenv/storagetest"
	"github.com/beamtally/beamtally/internal/hadoop/hadoopconf"
	"github.com/beamtally/beamtally/io/storage"
)

func TestLocal(t *testing.T) { storagetest.Run(t, storage.Config{}, storage.Path(t.TempDir())) }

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

// silentServer accepts connections and never answers.
func silentServer(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func TestDeadServersAreNamed(t *testing.T) {
	storage.ShortenPatience(t)
	silent := silentServer(t)
	t.Setenv("STORAGE_EMULATOR_HOST", silent)
	config := storage.Config{Hadoop: map[string]string{
		"ipc.client.rpc-timeout.ms": "100", "dfs.ha.namenodes.pair": "a, b",
		"dfs.namenode.rpc-address.pair.a": silent, "dfs.namenode.rpc-address.pair.b": "127.0.0.1:1",
	}}
	for path, want := range map[string]string{
		"gs://bucket/x":          "gs://bucket/x: no answer from Cloud Storage",
		"hdfs://" + silent + "/": "cannot use NameNode " + silent,
		"hdfs://127.0.0.1:1/x":   "cannot use NameNode 127.0.0.1:1",
		"hdfs://pair/x":          silent + " or 127.0.0.1:1",
	} {
		if _, _, err := config.Glob(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestResolve(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err)
	testenv.Must(t, os.MkdirAll(dir+"/real/work", 0o750))
	testenv.Must(t, os.Symlink(dir+"/real/work", dir+"/link"))
	t.Chdir(dir + "/link")
	for _, c := range []struct{ defaultFS, name, want string }{
		{"", "a//b/./c/", dir + "/real/work/a/b/c"},
		{"", "../x", dir + "/real/x"},
		{"", dir + "/link/../x", dir + "/real/x"},
		{"", "a:b%20#?", dir + "/real/work/a:b%20#?"},
		{"", "hdfs://nn/a/../b", "hdfs://nn:8020/b"},
		{"", "HDFS://nn:9000", "hdfs://nn:9000/"},
		{"", "gs://bucket/a/", "gs://bucket/a"},
		{"", "hdfs:///p", "error: names no server"},
		{"", "s3a://bucket/p", `error: scheme "s3a" is not supported`},
		{"", "file://tmp/x", "error: names a host"},
		{"", "", "error: empty"},
		{"hdfs://nn:9000", "logs", "hdfs://nn:9000/user/ana/logs"},
		{"hdfs://nn:9000/", "hdfs:///p", "hdfs://nn:9000/p"},
		{"nn:9000", "/p", "hdfs://nn:9000/p"},
		{"hdfs://one", "/p", "hdfs://one/p"},
		{"hdfs://nn", "file:///p", "/p"},
		{"hdfs://nn", "file:/p", "/p"},
		{"gs://bucket", "/p", "gs://bucket/p"},
		{"local", "/p", "/p"},
	} {
		config := storage.Config{User: "ana", Hadoop: map[string]string{"fs.defaultFS": c.defaultFS, "dfs.namenode.rpc-address.one": "nn:1"}}
		got, err := config.Resolve(c.name)
		if want, fails := strings.CutPrefix(c.want, "error: "); fails && !strings.Contains(fmt.Sprint(err), want) || !fails && string(got) != want {
			t.Errorf("%q on %q: got %q, %v; want %s", c.name, c.defaultFS, got, err, c.want)
		}
	}
}

func FuzzResolve(f *testing.F) {
	for _, seed := range []string{"a/../..", "hdfs://nn//x", "hdfs:/", "file:", "x:/y://z", "/a://b"} {
		f.Add(seed)
	}
	config := storage.Config{User: "ana", Hadoop: map[string]string{"fs.defaultFS": "hdfs://nn"}}
	f.Fuzz(func(t *testing.T, name string) {
		path, err := config.Resolve(name)
		if err != nil || path.IsLocal() {
			return
		}
		if again, err := config.Resolve(string(path)); err != nil || again.InOrigin() != path.InOrigin() || !path.Dir().Contains(path) {
			t.Errorf("%q gives %q, which gives %q, %v", name, path, again, err)
		}
	})
}

func TestConfigHoldsNoSecret(t *testing.T) {
	var conf hadoopconf.Conf
	conf.Set("fs.default.name", " hdfs://nn ")
	for _, name := range []string{"fs.s3a.secret.key", "dfs.namenode.keytab.file", "fs.gs.auth.service.account.private.key"} {
		conf.Set(name, "secret")
	}
	config, err := storage.FromProperties(&conf)
	if err != nil || strings.Contains(fmt.Sprint(config), "secret") || config.Hadoop["fs.defaultFS"] != "hdfs://nn" {
		t.Errorf("got %v, %v", config, err)
	}
}

func ExampleConfig_Resolve() {
	config := storage.Config{User: "ana", Hadoop: map[string]string{"fs.defaultFS": "hdfs://namenode"}}
	for _, name := range []string{"logs", "/data/../out", "file:///tmp/in"} {
		fmt.Println(config.Resolve(name))
	}
	// Output:
	// hdfs://namenode:8020/user/ana/logs <nil>
	// hdfs://namenode:8020/out <nil>
	// /tmp/in <nil>
}
