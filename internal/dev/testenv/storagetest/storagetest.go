// Package storagetest checks that a [storage.FileSystem] keeps its contract.
package storagetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// Run runs the suite in folders that it makes below root, but for the named tests.
func Run(t *testing.T, config storage.Config, root storage.Path, except ...string) {
	for _, test := range []struct {
		name string
		run  func(suite)
	}{
		{"Ranges", suite.ranges}, {"Missing", suite.missing}, {"List", suite.list}, {"Glob", suite.glob},
		{"FailedWrite", suite.failedWrite}, {"Replaced", suite.replaced}, {"Create", suite.create},
		{"Rename", suite.rename}, {"Remove", suite.remove}, {"StaleRename", suite.staleRename}, {"Label", suite.label},
	} {
		if slices.Contains(except, test.name) {
			continue
		}
		t.Run(test.name, func(t *testing.T) {
			files, err := config.FileSystem(root)
			s := suite{t, t.Context(), config, files, root.Join(test.name)}
			s.must(err)
			test.run(s)
		})
	}
}

type suite struct {
	*testing.T
	ctx    context.Context
	config storage.Config
	files  storage.FileSystem
	dir    storage.Path
}

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) write(name, content string) storage.Info {
	s.Helper()
	path := s.dir.Join(name)
	_, err := storage.MkdirAll(s.ctx, s.files, path.Dir())
	s.must(err)
	// A hint may be wrong, and a large one can change how a file is written.
	s.must(storage.WriteFile(s.ctx, s.files, path, storage.WriteOptions{SizeHint: 10 * int64(len(content))}, []byte(content)))
	info, err := s.files.Stat(s.ctx, path)
	s.must(err)
	return info
}

func (s suite) read(file storage.Info, offset, length int64) ([]byte, error) {
	r, err := s.files.Open(s.ctx, file, offset, length)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func (s suite) wantContent(name, want string) {
	s.Helper()
	got, err := storage.ReadFile(s.ctx, s.files, s.dir.Join(name))
	if s.must(err); string(got) != want {
		s.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (s suite) wantNames(infos []storage.Info, err error, want ...string) {
	s.Helper()
	s.must(err)
	var got []string
	for _, info := range infos {
		name := string(info.Path[len(s.dir)+1:])
		if info.Kind == storage.Folder {
			name += "/"
		}
		got = append(got, name)
	}
	if !slices.Equal(got, want) {
		s.Errorf("found %q, want %q", got, want)
	}
}

func (s suite) wantListing(want ...string) {
	s.Helper()
	infos, err := s.files.List(s.ctx, s.dir)
	s.wantNames(infos, err, want...)
}

func (s suite) ranges() {
	const size = 9<<20 + 17
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	file := s.write("large", string(content))
	if file.Size != size || file.Kind != storage.File {
		s.Fatalf("Stat = %+v", file)
	}
	for _, r := range [][2]int64{{0, size}, {2 << 20, 100}, {5000, 70000}, {size - 1, 1}, {size, 0}, {7, 0}} {
		if got, err := s.read(file, r[0], r[1]); err != nil || !bytes.Equal(got, content[r[0]:r[0]+r[1]]) {
			s.Errorf("range %v: got %d bytes that differ, error %v", r, len(got), err)
		}
	}
	if _, err := s.read(file, size-5, 10); err == nil {
		s.Error("a range beyond the end was read without an error")
	}
	if got, err := s.read(s.write("empty", ""), 0, storage.ToEnd); err != nil || len(got) != 0 {
		s.Errorf("an empty file gave %q, %v", got, err)
	}
}

func (s suite) missing() {
	file := s.write("file", "x")
	for _, path := range []storage.Path{s.dir.Join("fil"), file.Path.Join("below")} {
		if _, err := s.files.Stat(s.ctx, path); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), string(path)) {
			s.Errorf("Stat(%s): got %v, want ErrNotExist with the path", path, err)
		}
	}
	absent := storage.Info{Path: s.dir.Join("absent")}
	_, listErr := s.files.List(s.ctx, absent.Path)
	_, readErr := s.read(absent, 0, storage.ToEnd)
	for op, err := range map[string]error{
		"List": listErr, "Open": readErr, "Remove": s.files.Remove(s.ctx, absent.Path), "Rename": s.files.Rename(s.ctx, absent, file.Path),
	} {
		if !errors.Is(err, fs.ErrNotExist) {
			s.Errorf("%s: got %v, want ErrNotExist", op, err)
		}
	}
	s.must(s.files.RemoveAll(s.ctx, absent.Path))
}

func (s suite) list() {
	for _, name := range []string{"中文", "b", "a #%20+?*", "sub/x", "sub/y", "_hidden"} {
		s.write(name, name)
	}
	s.wantListing("_hidden", "a #%20+?*", "b", "sub/", "中文")
	s.wantContent("a #%20+?*", "a #%20+?*")
}

func (s suite) glob() {
	for _, name := range []string{"a1", "a2", "b[1]", "b1", "d/é", "e/f"} {
		s.write(name, "")
	}
	for pattern, want := range map[string][]string{
		"a*": {"a1", "a2"}, "a[!1]": {"a2"}, "b[1]": {"b[1]"}, "*/?": {"d/é", "e/f"}, "{e/f,d}": {"e/f", "d/"}, "z*": nil, "a1/*": nil,
	} {
		matches, _, err := s.config.Glob(s.ctx, string(s.dir.Join(pattern)))
		s.wantNames(matches, err, want...)
	}
}

func (s suite) failedWrite() {
	s.write("kept", "old")
	failure := errors.New("no more")
	for _, name := range []string{"kept", "new"} {
		err := s.files.Write(s.ctx, s.dir.Join(name), storage.WriteOptions{}, func(w io.Writer) error {
			_, err := w.Write(make([]byte, 3<<20))
			return errors.Join(err, failure)
		})
		if !errors.Is(err, failure) {
			s.Errorf("got %v, want the error of fill", err)
		}
	}
	s.wantListing("kept")
	s.wantContent("kept", "old")
}

func (s suite) replaced() {
	listed := s.write("file", "old")
	s.write("file", "new")
	s.wantContent("file", "new")
	if got, err := s.read(listed, 0, listed.Size); err == nil && listed.Version != "" && string(got) != "old" {
		s.Errorf("a replaced file was read as %q", got)
	}
}

func (s suite) create() {
	s.write("other", "")
	for round := range 5 {
		name := fmt.Sprint("claim", round)
		var racers sync.WaitGroup
		var winners, winner atomic.Int32
		for racer := range int32(8) {
			racers.Go(func() {
				if err := s.files.Create(s.ctx, s.dir.Join(name), fmt.Append(nil, racer)); err == nil {
					winners.Add(1)
					winner.Store(racer)
				} else if !errors.Is(err, fs.ErrExist) {
					s.Errorf("a loser got %v, want ErrExist", err)
				}
			})
		}
		if racers.Wait(); winners.Load() != 1 {
			s.Fatalf("%d racers won", winners.Load())
		}
		s.wantContent(name, fmt.Sprint(winner.Load()))
	}
}

func (s suite) rename() {
	s.write("to", "old")
	s.must(s.files.Rename(s.ctx, s.write("from", "new"), s.dir.Join("to")))
	s.wantContent("to", "new")
	folder, err := s.files.Stat(s.ctx, s.write("folder/deep/file", "x").Path.Dir().Dir())
	s.must(err)
	s.must(s.files.Rename(s.ctx, folder, s.dir.Join("moved")))
	s.must(s.files.Sync(s.ctx, s.dir))
	s.wantListing("moved/", "to")
	s.wantContent("moved/deep/file", "x")
}

func (s suite) remove() {
	s.write("tree/deep/file", "")
	s.write("treetop", "")
	s.must(s.files.Remove(s.ctx, s.write("file", "").Path))
	if err := s.files.Remove(s.ctx, s.dir.Join("tree")); err == nil {
		s.Error("Remove took a folder that is not empty")
	}
	s.wantListing("tree/", "treetop")
	s.must(s.files.RemoveAll(s.ctx, s.dir.Join("tree")))
	s.wantListing("treetop")
}

// The commit relies on this to stop a job that has fallen behind.
func (s suite) staleRename() {
	listed := s.write("file", "old")
	if storage.TraitsOf(s.files).Flat {
		s.must(s.files.Rename(s.ctx, listed, listed.Path))
	} else {
		s.write("file", "old")
	}
	if err := s.files.Rename(s.ctx, listed, s.dir.Join("moved")); !errors.Is(err, fs.ErrNotExist) {
		s.Errorf("moving a version that is gone gave %v", err)
	}
	s.wantListing("file")
	s.wantContent("file", "old")
}

func (s suite) label() {
	labels, ok := s.files.(driver.Labeler)
	if !ok {
		s.Skip("it has no labels")
	}
	file, want := s.write("file", ""), []byte(strings.Repeat("é", 1000))
	if got, err := labels.Label(s.ctx, file.Path); got != nil || err != nil {
		s.Errorf("a new file has the label %q, %v", got, err)
	}
	s.must(labels.SetLabel(s.ctx, file.Path, want))
	s.must(s.files.Rename(s.ctx, storage.Info{Path: file.Path}, s.dir.Join("moved")))
	if got, err := labels.Label(s.ctx, s.dir.Join("moved")); !bytes.Equal(got, want) {
		s.Errorf("the label came back as %.20q, %v", got, err)
	}
	s.wantListing("moved")
}
