package commit

import (
	"cmp"
	"flag"
	"fmt"
	"iter"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv/memfs"
	"github.com/beamtally/beamtally/io/storage"
)

// A racer is a process that takes one step of storage at a time.
type racer struct {
	client *memfs.Client
	ids    func() string
	resume func() (struct{}, bool)
	stop   func()
	ended  bool
}

// start runs a process up to its first step.
func (w world) start(name string, process func(*memfs.Client, storage.Config)) *racer {
	client, config := w.Connect(name)
	r := &racer{client: client, ids: idsOf(name)}
	r.resume, r.stop = iter.Pull(func(yield func(struct{}) bool) {
		client.Step = func() error {
			if !yield(struct{}{}) {
				return errKilled
			}
			return nil
		}
		process(client, config)
	})
	r.step()
	return r
}

func (r *racer) step() {
	newID = r.ids
	_, paused := r.resume()
	r.ended = !paused
}

// A race is two processes in a world, and what must hold after each of their steps.
type race struct {
	world
	racers [2]*racer
	// wanted returns the results that a recovery may come to, if both are killed now.
	wanted func() []string
	ended  func()
}

var interruptions = flag.Int("interruptions", 2, "how often two live jobs may interrupt each other")

// explore tries every order of the steps of a race in which one process interrupts
// the other at most so many times. It returns the number of states.
//
// A process acts only on the answers that it gets, so two orders that lead to the same
// files and the same answers go on alike, and one of them is enough.
func explore(interruptions int, begin func() race) int {
	type state struct {
		files, first, second uint64
		running              byte
	}
	visited := map[state]bool{}
	orders := []string{"0", "1"}
	for range interruptions + 1 {
		var interrupted []string
		for _, order := range orders {
			r := begin()
			story, running := r.story, order[len(order)-1]-'0'
			for _, who := range order {
				r.racers[who-'0'].step()
			}
			for {
				now := state{r.Hash(), r.racers[0].client.Seen, r.racers[1].client.Seen, running}
				if visited[now] {
					break
				}
				visited[now] = true
				r.story = story + "steps in the order " + order + "; "
				r.recover(r.wanted()...)
				if r.racers[0].ended && r.racers[1].ended {
					r.ended()
					break
				}
				if r.racers[running].ended {
					running ^= 1
				} else if !r.racers[running^1].ended {
					interrupted = append(interrupted, order+string('1'-running))
				}
				order += string('0' + running)
				r.racers[running].step()
			}
			r.racers[0].stop()
			r.racers[1].stop()
		}
		orders = interrupted
	}
	return len(visited)
}

func (w world) wantStates(states, least int) {
	w.Logf("%d states", states)
	if states < least {
		w.Errorf("only %d states were reached", states)
	}
}

// twoJobs is the race of two whole jobs.
func (w world) twoJobs(earlier string, a, b job) race {
	w = w.fork(fmt.Sprintf("%+v against %+v", a, b))
	r := race{world: w, racers: [2]*racer{w.start(a.name, a.run), w.start(b.name, b.run)}}
	r.wanted = func() []string {
		// Whatever has _SUCCESS stays. Otherwise the last result that had it comes back.
		if marked := w.marked(); marked != "" {
			return []string{marked}
		}
		var wanted []string
		if !a.confirmed && !b.confirmed {
			wanted = append(wanted, earlier)
		}
		for _, j := range []job{a, b} {
			if !j.fails {
				wanted = append(wanted, j.name)
			}
		}
		return wanted
	}
	r.ended = func() {
		marked := w.marked()
		mustWin := !a.fails && !a.revoked && !b.fails && !b.revoked
		switch {
		case marked == "" && (earlier != "" || a.confirmed || b.confirmed), w.parts() != marked:
			w.Fatalf("%sthey left %q; %v; %v", w.story, w.Files(out), a.err, b.err)
		case mustWin && (marked != a.name || !a.confirmed) && (marked != b.name || !b.confirmed):
			w.Fatalf("%sneither has won; %v; %v", w.story, a.err, b.err)
		case marked == earlier && (a.confirmed || b.confirmed):
			w.Fatalf("%sa commit was undone", w.story)
		case a.exclusive && a.confirmed && b.confirmed:
			w.Fatalf("%sboth have won", w.story)
		}
	}
	return r
}

func TestAnyOrderOfTwoLiveJobs(t *testing.T) {
	eachWorld(t, func(w world, earlier string) {
		pairs := [][2]job{{{name: "A"}, {name: "B"}}, {{name: "A", revoked: true}, {name: "B"}}, {{name: "A"}, {name: "B", fails: true}}}
		if earlier == "" {
			pairs = [][2]job{{{name: "A", exclusive: true}, {name: "B", exclusive: true}}, pairs[0]}
		}
		for _, pair := range pairs {
			w.wantStates(explore(*interruptions, func() race { return w.twoJobs(earlier, pair[0], pair[1]) }), 200)
		}
	})
}

// A launcher that is interrupted undoes its job while a worker may still commit.
func TestAnyOrderOfUndoAndALiveWorker(t *testing.T) {
	eachWorld(t, func(w world, earlier string) {
		_, h, staged := w.prepare()
		as := func(act func(*Hold) error) func(*memfs.Client, storage.Config) {
			return func(_ *memfs.Client, config storage.Config) {
				h := h
				h.Storage = config
				if h.Connect() == nil {
					_ = act(&h)
				}
			}
		}
		w.wantStates(explore(1000, func() race {
			w := w.fork("undo against publish")
			worker := w.start("W", as(func(h *Hold) error { return h.Publish(w.Context(), staged) }))
			launcher := w.start("L", as(func(h *Hold) error { return h.Undo(w.Context()) }))
			return race{w, [2]*racer{worker, launcher}, func() []string { return []string{cmp.Or(w.marked(), earlier)} }, func() {
				if w.marked() != earlier || w.parts() != earlier {
					w.Fatalf("%sthey left %q", w.story, w.Files(out))
				}
			}}
		}), 500)
	})
}
