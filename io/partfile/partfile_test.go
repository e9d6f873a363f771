package partfile

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/io/storage"
)

func TestMain(m *testing.M) { os.Exit(beamtest.Main(m)) }

func claim(t *testing.T, params Params) *Output {
	t.Helper()
	out, err := Claim(t.Context(), params)
	testenv.Must(t, err)
	return out
}

func finish(t *testing.T, out *Output, want map[string]string) {
	t.Helper()
	_, err := out.Confirm(t.Context())
	testenv.Must(t, errors.Join(err, out.Close(t.Context())))
	wantFiles(t, out, want)
}

func wantFiles(t *testing.T, out *Output, want map[string]string) {
	t.Helper()
	if got := testenv.Snapshot(t, string(out.Dir())); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWriteStrings(t *testing.T) {
	for _, runner := range beamtest.Runners {
		out := claim(t, Params{Dir: filepath.Join(t.TempDir(), "new", "out"), Parts: 3})
		p, s := beam.NewPipelineWithRoot()
		Write(s, beam.Create(s, "é", "Hadoop", "Hello", "é"), out)
		_, err := beam.Run(t.Context(), runner, p)
		testenv.Must(t, err)
		finish(t, out, map[string]string{"_SUCCESS": "", "part-r-00000": "Hello\n", "part-r-00001": "", "part-r-00002": "Hadoop\né\né\n"})
	}
}

// stageParts writes a part for each text, as a pipeline would before its commit.
func stageParts(t *testing.T, out *Output, texts ...string) (attempts []attempt) {
	for part, text := range texts {
		path := out.job.attempts().Join(text)
		testenv.Must(t, storage.WriteFile(t.Context(), out.job.files, path, storage.WriteOptions{}, []byte(text)))
		attempts = append(attempts, attempt{Part: part, Path: path, Size: int64(len(text))})
	}
	return attempts
}

func oldResult(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"_SUCCESS", "part-r-00000", ".part-r-00000.crc", "part-r-00007.gz"} {
		testenv.WriteFile(t, filepath.Join(dir, name), "old")
	}
	return dir
}

var newResult = map[string]string{"_SUCCESS": "", "part-r-00000": "one", "part-r-00001": "two"}

func TestCommitCanBeRepeated(t *testing.T) {
	out := claim(t, Params{Dir: oldResult(t), Parts: 2, Overwrite: true})
	attempts := stageParts(t, out, "one", "two")
	testenv.Must(t, out.job.commit(t.Context(), attempts))
	testenv.Must(t, out.job.commit(t.Context(), attempts))
	// As if the worker had died just before it left the receipt.
	testenv.Must(t, os.Remove(string(out.job.receipt())))
	testenv.Must(t, out.job.commit(t.Context(), attempts))
	finish(t, out, newResult)
}

func TestUnattendedCommitCleansUp(t *testing.T) {
	out := claim(t, Params{Dir: oldResult(t), Parts: 2, Overwrite: true, Unattended: true})
	attempts := stageParts(t, out, "one", "two")
	for range 2 {
		testenv.Must(t, out.job.commit(t.Context(), attempts))
		wantFiles(t, out, newResult)
	}
}

func TestLaterJobTakesOver(t *testing.T) {
	params := Params{Dir: filepath.Join(t.TempDir(), "out"), Parts: 2}
	earlier := claim(t, params)
	stale := stageParts(t, earlier, "ONE", "TWO")
	if _, err := Claim(t.Context(), params); !errors.Is(err, ErrExists) {
		t.Fatalf("a second claim gave %v", err)
	}
	params.Overwrite = true
	later := claim(t, params)
	testenv.Must(t, later.job.commit(t.Context(), stageParts(t, later, "one", "two")))
	if err := earlier.job.commit(t.Context(), stale); err == nil {
		t.Error("the earlier job committed")
	}
	if _, err := earlier.Confirm(t.Context()); !errors.Is(err, ErrTakenOver) {
		t.Errorf("the earlier job's Confirm gave %v", err)
	}
	testenv.Must(t, earlier.Close(t.Context()))
	finish(t, later, newResult)
}

func TestRerunAfterDeathInMidCommitKeepsTheOldResult(t *testing.T) {
	params := Params{Dir: oldResult(t), Parts: 2, Overwrite: true}
	before := testenv.Snapshot(t, params.Dir)
	dead := claim(t, params)
	testenv.Must(t, dead.job.commit(t.Context(), stageParts(t, dead, "one", "two")))
	testenv.Must(t, errors.Join(os.Remove(string(dead.job.receipt())), os.Remove(params.Dir+"/_SUCCESS")))
	failing := claim(t, params)
	testenv.Must(t, failing.Close(t.Context()))
	wantFiles(t, failing, before)
}

func TestOnlyAJobsFilesAreOverwritten(t *testing.T) {
	for names, allowed := range map[string]bool{
		"part-00000 part-m-00001.bz2 _temporary/0/x": true, "counts-r-00000 _SUCCESS": true,
		"counts-r-00000": false, "invoice-r-20240309 _SUCCESS": false, "part-20240309": false, "part-r-00000.bak": false,
		"_temporary/thesis.txt": false, "_temporary": false, "part-r-00000/inner": false,
	} {
		dir := t.TempDir()
		for name := range strings.FieldsSeq(names) {
			testenv.WriteFile(t, filepath.Join(dir, name), "")
		}
		if _, err := Claim(t.Context(), Params{Dir: dir, Overwrite: true}); allowed != (err == nil) {
			t.Errorf("%s: got %v", names, err)
		}
	}
}

func TestEvictionDoesNotFollowALinkedScratchFolder(t *testing.T) {
	params := Params{Dir: filepath.Join(t.TempDir(), "out"), Overwrite: true}
	scratch := string(claim(t, params).job.Scratch)
	kept := testenv.WriteFile(t, filepath.Join(t.TempDir(), "kept"), "data")
	testenv.Must(t, errors.Join(os.Remove(scratch), os.Symlink(filepath.Dir(kept), scratch)))
	testenv.Must(t, claim(t, params).Close(t.Context()))
	if _, err := os.Stat(kept); err != nil {
		t.Error(err)
	}
}

func TestCloseWithoutConfirmRestoresTheOldResult(t *testing.T) {
	dir := oldResult(t)
	before := testenv.Snapshot(t, dir)
	out := claim(t, Params{Dir: dir, Parts: 2, Overwrite: true})
	if _, err := out.Confirm(t.Context()); !errors.Is(err, ErrNotCommitted) {
		t.Errorf("Confirm before any commit gave %v", err)
	}
	testenv.Must(t, out.job.commit(t.Context(), stageParts(t, out, "one", "two")))
	testenv.Must(t, out.Close(t.Context()))
	wantFiles(t, out, before)
}

func FuzzEscaping(f *testing.F) {
	for _, seed := range []string{"", "=1+1", " @x", "a;=b", "\"\\\x00\x7f", "caf\xe9", "\ufffd"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, key string) {
		var decoded string
		if err := json.Unmarshal(appendJSON(nil, []byte(key)), &decoded); err != nil || utf8.ValidString(key) && decoded != key {
			t.Errorf("JSON gives %q, %v for %q", decoded, err, key)
		}
		cells, err := csv.NewReader(bytes.NewReader(appendCSV(nil, []byte(key)))).Read()
		testenv.Must(t, err)
		want := strings.ReplaceAll(key, "\r\n", "\n") // as the reader does
		if first := strings.TrimLeft(key, " "); first != "" && strings.ContainsAny(first[:1], "=+-@\t\r") {
			want = "'" + want
		}
		if len(cells) != 1 || cells[0] != want {
			t.Errorf("CSV gives %q for %q", cells, key)
		}
	})
}
