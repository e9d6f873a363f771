package storage_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/storagetest"
	"github.com/beamtally/beamtally/internal/hadoop/hadoopconf"
	"github.com/beamtally/beamtally/io/storage"
)

func TestLocal(t *testing.T) { storagetest.Run(t, storage.Config{}, storage.Path(t.TempDir())) }

func TestDeadServersAreNamed(t *testing.T) {
	silent := testenv.SilentServer(t)
	config := storage.Config{Hadoop: map[string]string{
		"ipc.client.rpc-timeout.ms": "100", "dfs.ha.namenodes.pair": "a, b",
		"dfs.namenode.rpc-address.pair.a": silent, "dfs.namenode.rpc-address.pair.b": "127.0.0.1:1",
	}}
	for path, want := range map[string]string{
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
		{"", "viewfs://table/p", `error: scheme "viewfs" is not supported`},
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
