package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/memfs"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
)

const out = memfs.Root + "out"

// partsOf gives the jobs' results different numbers of parts. All parts have one size,
// so that no check of sizes can hide a mixture.
var partsOf = map[string]int{"O": 2, "A": 3, "B": 1, "F": 2, "S": 2}

// A job is a whole launcher and its worker, without Beam.
type job struct {
	name string
	// revoked has the job undo its commit, as when another output of it has failed.
	revoked bool
	// fails has it end before its commit.
	fails     bool
	exclusive bool
	unmarked  bool

	// confirmed is set once the job has seen its commit, and would exit with 0.
	confirmed bool
	err       error
}

func (j *job) run(client *memfs.Client, config storage.Config) {
	ctx := context.Background()
	// Between these calls a job remembers nothing but where it is.
	at := func(place uint64) { client.Seen = place }
	h, err := Locate(config, out, "")
	h.Overwrite = !j.exclusive
	j.err = cmp.Or(err, h.CheckExisting(ctx, nil))
	if j.err != nil {
		at(1)
		return
	}
	at(2)
	if _, j.err = h.Take(ctx); j.err != nil {
		at(3)
		_ = h.Release(ctx)
		at(1)
		return
	}
	at(4)
	j.err = j.work(ctx, h)
	at(5)
	if !j.fails && !j.revoked {
		_, j.err = h.Confirm(ctx)
		j.confirmed = j.err == nil
	}
	if j.confirmed {
		at(6)
		j.err = h.Release(ctx)
		at(7)
	} else {
		at(8)
		j.err = errors.Join(j.err, h.Undo(ctx))
		at(1)
	}
}

func (j *job) work(ctx context.Context, h Hold) error {
	r, err := j.stage(ctx, h)
	if j.fails || err != nil {
		return err
	}
	return h.Publish(ctx, r)
}

func (j *job) stage(ctx context.Context, h Hold) (r Result, err error) {
	for i := range partsOf[j.name] {
		part := Part{Staged: h.Staged().Join(fmt.Sprint(i)), Name: result.PartName("part-r", i, ""), Size: 1}
		if err := storage.WriteFile(ctx, h.files, part.Staged, storage.WriteOptions{}, []byte(j.name)); err != nil {
			return r, err
		}
		r.Parts = append(r.Parts, part)
	}
	if !j.unmarked {
		layout := result.Layout{Format: result.CSV, Columns: []string{"key"}}
		r.Description, err = (&result.Description{Version: 1, ID: h.ID, Job: j.name, Layout: layout, Digest: Digest(r.Parts)}).Encode()
	}
	return r, err
}

// A world is a store, and the IDs that jobs get in it.
type world struct {
	*testing.T
	*memfs.Store
	backwards bool
	// story is told when something is wrong.
	story string
	// recovered holds the recoveries that have been tried.
	recovered map[string]bool
}

// eachWorld runs test on a disk and in a bucket, with and without an earlier result.
func eachWorld(t *testing.T, test func(w world, earlier string)) {
	defer func(calls int, id func() string) { parallelCalls, newID = calls, id }(parallelCalls, newID)
	parallelCalls = 1
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	for _, flat := range []bool{false, true} {
		for _, earlier := range []string{"O", ""} {
			t.Run(fmt.Sprintf("flat=%v,earlier=%s", flat, earlier), func(t *testing.T) {
				w := world{T: t, Store: memfs.New(flat), recovered: map[string]bool{}}
				if earlier != "" {
					w.run(&job{name: earlier}, -1)
				}
				test(w, earlier)
			})
		}
	}
}

func (w world) fork(story string) world {
	w.Store, w.story = w.Clone(), w.story+story+"; "
	return w
}

// idsOf returns a job's source of IDs, which is the same in every history.
func idsOf(name string) func() string {
	made := 0
	return func() string {
		made++
		return strings.Repeat(name, 25) + string(rune('A'+made))
	}
}

var errKilled = errors.New("killed")

// run runs a job alone, and kills it after so many steps. It reports whether it did.
func (w world) run(j *job, steps int) (killed bool) {
	client, config := w.Connect(j.name)
	client.Backwards, newID = w.backwards, idsOf(j.name)
	client.Step = func() error {
		killed = steps == 0
		if killed {
			return errKilled
		}
		steps--
		return nil
	}
	j.run(client, config)
	return killed
}

// parts returns the job all of whose parts, and no others, are in the output. It
// returns "" if there are none, and "?" for anything else.
func (w world) parts() string {
	var whose []string
	for name, content := range w.Files(out) {
		if result.PrefixOf(name) != "" {
			whose = append(whose, content)
		}
	}
	if len(whose) == 0 {
		return ""
	}
	if partsOf[whose[0]] != len(whose) || len(slices.Compact(whose)) != 1 {
		return "?"
	}
	return whose[0]
}

// marked returns the job whose result has _SUCCESS, or "". That result must be whole,
// and described as its own.
func (w world) marked() string {
	if _, ok := w.Files(out)[result.Success]; !ok {
		return ""
	}
	_, config := w.Connect("reader")
	files, _ := config.FileSystem(out)
	entries, _ := files.List(w.Context(), out)
	described, err := result.Describe(w.Context(), files, entries)
	if described == nil || described.Job != w.parts() {
		w.Fatalf("%s_SUCCESS stands beside %q, described as %+v, %v", w.story, w.Files(out), described, err)
	}
	return described.Job
}

// recover runs a job that fails, which must leave one of the wanted results, and then
// one that succeeds. Neither may leave anything else behind.
func (w world) recover(wanted ...string) {
	key := fmt.Sprint(w.Hash(), wanted, w.backwards)
	if w.recovered[key] {
		return
	}
	w.recovered[key] = true
	w.marked()
	w = w.fork("then a failing job")
	for _, j := range []*job{{name: "F", fails: true}, {name: "S"}} {
		w.run(j, -1)
		if got := w.marked(); j.err != nil || !slices.Contains(wanted, got) || w.parts() != got {
			w.Fatalf("%sit left %q, want one of %q; %v", w.story, w.Files(out), wanted, j.err)
		}
		_, config := w.Connect("reader")
		if left, _, _ := config.Glob(w.Context(), string(out.Join(temporaryName))); len(left) > 0 {
			w.Fatalf("%stemporary files are left", w.story)
		}
		w.story, wanted = w.story+"then one that succeeds; ", []string{"S"}
	}
}

// prepare runs job A up to its commit.
func (w world) prepare() (*memfs.Client, Hold, Result) {
	const name = "A"
	client, config := w.Connect(name)
	newID = idsOf(name)
	h, err := Locate(config, out, "")
	testenv.Must(w, err)
	h.Overwrite = true
	_, err = h.Take(w.Context())
	testenv.Must(w, err)
	r, err := (&job{name: name}).stage(w.Context(), h)
	testenv.Must(w, err)
	return client, h, r
}
