package commit

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

// eachCrash kills a job after each of its steps in turn, and at last lets it end. It
// calls next with each state that this can leave, and the results that a recovery
// may then come to. wanted holds those from before the job.
func (w world) eachCrash(like job, wanted []string, next func(world, []string)) (steps int) {
	var last uint64
	for killed := true; killed; steps++ {
		j, after := like, w.fork(fmt.Sprintf("%+v killed after %d steps", like, steps))
		killed = after.run(&j, steps)
		// A result that has had _SUCCESS is never undone, unless by its own job.
		if marked := after.marked(); marked == j.name && j.revoked {
			wanted = append(wanted[:1:1], j.name)
		} else if marked != "" {
			wanted = []string{marked}
		}
		if !killed && (j.err != nil || j.confirmed != (after.marked() == j.name)) {
			w.Fatalf("%sit ended with %q, %v", after.story, after.Files(out), j.err)
		}
		if hash := after.Hash(); hash != last { // a step that only reads leaves nothing new
			last = hash
			next(after, wanted)
		}
	}
	return steps
}

func TestAnyTwoCrashes(t *testing.T) {
	eachWorld(t, func(w world, earlier string) {
		histories := 0
		for _, w.backwards = range []bool{false, true} {
			for _, first := range []job{{name: "A"}, {name: "A", revoked: true}} {
				w.eachCrash(first, []string{earlier}, func(w world, _ []string) {
					// The state itself decides what must come back.
					wanted := []string{cmp.Or(w.marked(), earlier)}
					w.recover(wanted...)
					for _, second := range []job{{name: "B"}, {name: "B", revoked: true}} {
						histories += w.eachCrash(second, wanted, func(w world, wanted []string) { w.recover(wanted...) })
					}
				})
			}
		}
		w.Logf("%d histories", histories)
		if histories < 10_000 {
			w.Errorf("only %d histories were tried", histories)
		}
	})
}

// Without _SUCCESS, the receipt is what makes a commit complete.
func TestCrashesWithoutSuccess(t *testing.T) {
	eachWorld(t, func(w world, earlier string) {
		steps, kept := 0, 0
		for killed := true; killed; steps++ {
			j, after := job{name: "A", unmarked: true}, w.fork(fmt.Sprint("killed after ", steps))
			killed = after.run(&j, steps)
			after.run(&job{name: "F", fails: true}, -1)
			switch parts, marked := after.parts(), after.marked(); {
			case parts == "A" && marked == "":
				kept++
			case parts != earlier || marked != earlier || kept > 0 || j.confirmed:
				w.Fatalf("%sa recovery left %q", after.story, after.Files(out))
			}
		}
		if steps < 30 || kept == 0 {
			w.Errorf("%d steps were tried, and %d left the new result", steps, kept)
		}
	})
}

// A runner repeats a commit whose worker has died.
func TestPublishCanBeRepeatedFromAnyStep(t *testing.T) {
	eachWorld(t, func(w world, _ string) {
		steps := 0
		for killed := true; killed; steps++ {
			after := w.fork(fmt.Sprint("repeated after ", steps))
			client, h, r := after.prepare()
			left := steps
			client.Step = func() error {
				left--
				if left < 0 {
					return errKilled
				}
				return nil
			}
			killed = h.Publish(w.Context(), r) != nil
			after.marked()
			client.Step = nil
			testenv.Must(w, h.Publish(w.Context(), r))
			if _, err := h.Confirm(w.Context()); err != nil || after.marked() != "A" {
				w.Fatalf("%sit left %q, %v", after.story, after.Files(out), err)
			}
		}
		if steps < 12 {
			w.Errorf("only %d steps were tried", steps)
		}
	})
}

func TestSuccessIsRefusedBesideOtherParts(t *testing.T) {
	eachWorld(t, func(w world, earlier string) {
		_, h, r := w.prepare()
		testenv.Must(w, h.files.Remove(w.Context(), r.Parts[1].Staged))
		if err := h.Publish(w.Context(), r); err == nil || w.marked() != "" {
			w.Fatalf("a part is missing, but the commit gave %v", err)
		}
		testenv.Must(w, h.Undo(w.Context()))
		w.recover(earlier)
	})
}

func TestSuccessIsNotPutBackBesideAChangedResult(t *testing.T) {
	eachWorld(t, func(w world, earlier string) {
		if earlier == "" {
			return
		}
		_, h, r := w.prepare()
		testenv.Must(w, h.Publish(w.Context(), r))
		testenv.Must(w, h.files.Remove(w.Context(), h.old().Join("part-r-00001")))
		testenv.Must(w, h.files.Remove(w.Context(), out.Join("part-r-00001")))
		testenv.Must(w, h.Undo(w.Context()))
		if w.marked() != "" {
			w.Error("the result has _SUCCESS")
		}
	})
}
