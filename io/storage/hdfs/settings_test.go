package hdfs

import (
	"io/fs"
	"testing"
)

func TestUmask(t *testing.T) {
	for value, want := range map[string]fs.FileMode{
		"": 0o022, "077": 0o077, "0027": 0o027, "u=rwx,g=rwx,o=": 0o007, "u=rwx, go=rx": 0o022, "a=rwx,o-w": 0o002, "u+rw": 0o177,
	} {
		got, err := Settings{Hadoop: map[string]string{"fs.permissions.umask-mode": value}}.umask()
		if err != nil || got != want {
			t.Errorf("%q: got %o, %v; want %o", value, got, err, want)
		}
	}
	for _, value := range []string{"private", "089", "u=rwz", "1777"} {
		if _, err := Open(Settings{Hadoop: map[string]string{"fs.permissions.umask-mode": value}}, "nn"); err == nil {
			t.Errorf("%q was accepted", value)
		}
	}
}
