package hdfs

import (
	"io/fs"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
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

func TestNameserviceWithAPort(t *testing.T) {
	settings := Settings{Hadoop: map[string]string{"dfs.ha.namenodes.one": "a", "dfs.namenode.rpc-address.one.a": "host:1"}}
	if got := settings.WithDefaultPort("one:8020"); got != "one" {
		t.Errorf("got %q", got)
	}
}

func TestRealmsOfANewerSystem(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir+"/d/site.conf", "[libdefaults]\n default_realm = A.TEST\n[realms]\n A.TEST = {\n  kdc = 127.0.0.1:88\n }\n")
	testenv.WriteFile(t, dir+"/d/site.conf.bak", "[libdefaults]\n default_realm = OLD.TEST\n")
	realms, err := loadRealms(testenv.WriteFile(t, dir+"/krb5.conf", "includedir "+dir+"/d/\n\n[libdefaults]\n  dns_canonicalize_hostname = fallback\n[realms]\n"))
	if err != nil || realms.LibDefaults.DefaultRealm != "A.TEST" || len(realms.Realms) != 1 {
		t.Errorf("got %+v, %v", realms, err)
	}
}
