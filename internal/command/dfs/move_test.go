package dfs

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/local"
)

// busyDisk is the local disk under another scheme, so that a move to it is a copy. It
// does something after the first file has been written.
type busyDisk struct {
	local.Disk
	meanwhile func()
}

func onDisk(path storage.Path) storage.Path { return storage.Path(path.InOrigin()) }

func (b busyDisk) Stat(ctx context.Context, path storage.Path) (storage.Info, error) {
	return b.Disk.Stat(ctx, onDisk(path))
}

func (b busyDisk) Mkdir(ctx context.Context, dir storage.Path, mode fs.FileMode) error {
	return b.Disk.Mkdir(ctx, onDisk(dir), mode)
}

func (b busyDisk) Chmod(ctx context.Context, path storage.Path, mode fs.FileMode) error {
	return b.Disk.Chmod(ctx, onDisk(path), mode)
}

func (b busyDisk) Sync(ctx context.Context, dir storage.Path) error {
	return b.Disk.Sync(ctx, onDisk(dir))
}

func (b busyDisk) Write(ctx context.Context, path storage.Path, options storage.WriteOptions, fill func(io.Writer) error) error {
	defer b.meanwhile()
	return b.Disk.Write(ctx, onDisk(path), options, fill)
}

func moveAway(t *testing.T, from, to string, meanwhile func()) error {
	disk := busyDisk{meanwhile: sync.OnceFunc(meanwhile)}
	storage.Register("busy", func(storage.Config, string) (storage.FileSystem, error) { return disk, nil })
	return Run(t.Context(), []string{"-mv", from, "busy://disk" + to})
}

func TestMoveKeepsWhatCameMeanwhile(t *testing.T) {
	for name, want := range map[string]string{"log": "has changed since it was copied", "new": "has appeared since"} {
		dir := t.TempDir()
		testenv.WriteFile(t, dir+"/from/log", "one\n")
		err := moveAway(t, dir+"/from", dir+"/to", func() { testenv.WriteFile(t, dir+"/from/"+name, "one\ntwo\n") })
		if left := testenv.Snapshot(t, dir+"/from"); !strings.Contains(fmt.Sprint(err), want) || !maps.Equal(left, map[string]string{name: "one\ntwo\n"}) {
			t.Errorf("with %s written meanwhile: %v, and %q is left", name, err, left)
		}
	}
}

func TestMoveKeepsPermissions(t *testing.T) {
	dir := t.TempDir()
	modes := map[string]fs.FileMode{"": 0o700, "/sub": 0o775, "/sub/script": 0o770}
	testenv.WriteFile(t, dir+"/from/sub/script", "x")
	for name, mode := range modes {
		testenv.Must(t, os.Chmod(dir+"/from"+name, mode))
	}
	testenv.Must(t, moveAway(t, dir+"/from", dir+"/to", func() {}))
	for name, mode := range modes {
		if stat, err := os.Stat(dir + "/to" + name); err != nil || stat.Mode().Perm() != mode {
			t.Errorf("to%s is %v, %v; want %o", name, stat.Mode(), err, mode)
		}
	}
	if _, err := os.Stat(dir + "/from"); err == nil {
		t.Error("the source is still there")
	}
}

func TestMoveTurnsNoLinkIntoACopy(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir+"/from/file", "x")
	testenv.Must(t, os.Symlink("file", dir+"/from/link"))
	err := moveAway(t, dir+"/from", dir+"/to", func() {})
	if len(testenv.Snapshot(t, dir)) != 3 || !strings.Contains(fmt.Sprint(err), "is a link") {
		t.Fatalf("got %v and %q", err, testenv.Snapshot(t, dir))
	}

	// As between two local disks.
	from, err := expand(t.Context(), storage.Config{}, dir+"/from")
	testenv.Must(t, err)
	testenv.Must(t, (&shell{}).moveByCopying(t.Context(), step{from[0], place{storage.Path(dir + "/to"), local.Disk{}}}))
	if leadsTo, err := os.Readlink(dir + "/to/link"); leadsTo != "file" || len(testenv.Snapshot(t, dir)) != 3 {
		t.Errorf("the link leads to %q, %v, beside %q", leadsTo, err, testenv.Snapshot(t, dir))
	}
}
