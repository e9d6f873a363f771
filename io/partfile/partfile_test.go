package partfile

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/commit"
	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/internal/dev/testenv/fakegcs"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/tally"
	"github.com/beamtally/beamtally/transforms/words"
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
	for number, text := range texts {
		part := commit.Part{Staged: out.target.Hold.Staged().Join(text), Name: result.PartName("part-r", number, ""), Size: int64(len(text))}
		testenv.Must(t, storage.WriteFile(t.Context(), out.target.Hold.Files(), part.Staged, storage.WriteOptions{}, []byte(text)))
		attempts = append(attempts, attempt{Part: part, Description: &result.Description{Layout: out.target.Params.layout(tally.Schema{})}})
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

func TestUnattendedCommitCleansUpAndCanBeRepeated(t *testing.T) {
	fakegcs.Start(t)
	for _, dir := range []string{oldResult(t), "gs://bucket/out"} {
		out := claim(t, Params{Dir: dir, Parts: 2, Overwrite: true, Unattended: true})
		attempts := stageParts(t, out, "one", "two")
		for range 2 {
			testenv.Must(t, out.target.commit(t.Context(), attempts))
			if left, _, err := (storage.Config{}).Glob(t.Context(), dir+"/[!.]*"); len(left) != len(newResult) {
				t.Errorf("%s holds %v, %v", dir, left, err)
			}
		}
	}
}

// An upload needs no folder, so nothing else would stop it.
func TestJobOnABucketStopsOnceItsLauncherHasCleanedUp(t *testing.T) {
	fakegcs.Start(t)
	out := claim(t, Params{Dir: "gs://bucket/out"})
	testenv.Must(t, out.Close(t.Context()))
	p, s := beam.NewPipelineWithRoot()
	params := words.Params{Tally: out.Tally(tally.Params{Memory: 1})}
	Write(s, words.CountRuns(s, beam.Create(s, "a b"), params), out)
	_, err := beam.Run(t.Context(), "direct", p)
	if left, _, _ := (storage.Config{}).Glob(t.Context(), "gs://bucket/*"); !errors.Is(fault.Cause(err), ErrTakenOver) || len(left) > 0 {
		t.Errorf("got %v, and %v is left", fault.Cause(err), left)
	}
}

func TestRevokeTakesBackAConfirm(t *testing.T) {
	dir := oldResult(t)
	before := testenv.Snapshot(t, dir)
	out := claim(t, Params{Dir: dir, Parts: 2, Overwrite: true})
	testenv.Must(t, out.target.commit(t.Context(), stageParts(t, out, "one", "two")))
	_, err := out.Confirm(t.Context())
	out.Revoke()
	testenv.Must(t, errors.Join(err, out.Close(t.Context())))
	wantFiles(t, out, before)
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
	testenv.Must(t, later.target.commit(t.Context(), stageParts(t, later, "one", "two")))
	if err := earlier.target.commit(t.Context(), stale); err == nil {
		t.Error("the earlier job committed")
	}
	if _, err := earlier.Confirm(t.Context()); !errors.Is(err, ErrTakenOver) {
		t.Errorf("the earlier job's Confirm gave %v", err)
	}
	testenv.Must(t, earlier.Close(t.Context()))
	finish(t, later, newResult)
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
	scratch := string(claim(t, params).target.Hold.Scratch)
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
	testenv.Must(t, out.target.commit(t.Context(), stageParts(t, out, "one", "two")))
	testenv.Must(t, out.Close(t.Context()))
	wantFiles(t, out, before)
}
