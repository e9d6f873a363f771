package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/text/columns"
	"github.com/beamtally/beamtally/io/storage"
)

// groupedRuns returns sorted keys in groups of very different sizes, and their runs.
func groupedRuns(t *testing.T, inline int64) (keys []string, runs Runs) {
	config := Config{Parts: 1, Group: 1, Memory: 16 << 20, Inline: inline, Scratch: storage.Path(t.TempDir()), Goroutines: 2}
	collector, random := NewCollector(t.Context(), config, 1), rand.New(rand.NewPCG(1, 2))
	table := collector.NewTable()
	for i := range 300_000 {
		key := fmt.Append(columns.Append(nil, fmt.Append(nil, random.IntN(1<<random.IntN(12)))), i)
		table.PutNew(key, int64(len(key)))
		keys = append(keys, string(key))
	}
	testenv.Must(t, table.Flush())
	byPart, err := collector.Take()
	testenv.Must(t, err)
	slices.Sort(keys)
	return keys, Runs{byPart[0], config}
}

func TestEachGroupGoesToOneRenderer(t *testing.T) {
	keys, runs := groupedRuns(t, 1)
	var mu sync.Mutex
	var stretches []string
	seen := 0
	_, err := runs.Merge(t.Context(), Merge{Group: 1, NewRenderer: func() Renderer {
		var group string
		return func(records *Records, _ *Output) error {
			mu.Lock()
			defer mu.Unlock()
			for ; records.Next(); seen++ {
				if next := leading(records.Key, 1); string(next) != group {
					group = string(next)
					stretches = append(stretches, group)
				}
			}
			return nil
		}
	}})
	slices.Sort(stretches)
	if count := len(stretches); err != nil || seen != len(keys) || len(slices.Compact(stretches)) != count {
		t.Errorf("%d of %d keys came in %d stretches, %v", seen, len(keys), count, err)
	}
}

func TestSeekEqualsABinarySearch(t *testing.T) {
	for _, inline := range []int64{1, 1 << 30} {
		keys, runs := groupedRuns(t, inline)
		index, err := runs.Index(t.Context())
		if err != nil || (index.Run.File != "") != (inline == 1) || len(index.Pages) < 5 {
			t.Fatalf("the index has %d pages in %q, %v", len(index.Pages), index.Run.File, err)
		}
		seeker, random := index.NewSeeker(t.Context(), runs.Config.Storage), rand.New(rand.NewPCG(3, 4))
		wanted := []string{"", "z", keys[len(keys)-1], string(index.Pages[2].FirstKey)}
		for range 100 {
			key := keys[random.IntN(len(keys))]
			wanted = append(wanted, key, key+"!")
		}
		for _, key := range wanted {
			at := sort.SearchStrings(keys, key)
			seeker.Seek([]byte(key))
			for _, want := range keys[at:min(at+2000, len(keys))] {
				if string(seeker.Key) != want || seeker.Count != int64(len(want)) {
					t.Fatalf("from %q: got %q, want %q; %v", key, seeker.Key, want, seeker.Err())
				}
				seeker.Next()
			}
			if at+2000 >= len(keys) && seeker.Key != nil {
				t.Fatalf("from %q: got %q beyond the end", key, seeker.Key)
			}
		}
	}
}

func TestOneRendererGetsAllOnlyIfAKeyIsBelowTheBound(t *testing.T) {
	keys, runs := groupedRuns(t, 1)
	first := slices.Min(keys)
	for bound, isSerial := range map[string]bool{first: false, first + "\x00": true} {
		var renderers, seen atomic.Int64
		_, err := runs.Merge(t.Context(), Merge{SerialBelow: bound, NewRenderer: func() Renderer {
			begin := sync.OnceFunc(func() {
				renderers.Add(1)
				// Whoever is first leaves the next range to another, if that may take it.
				for wait := 0; wait < 200 && renderers.Load() == 1; wait++ {
					time.Sleep(5 * time.Millisecond)
				}
			})
			return func(records *Records, _ *Output) error {
				for begin(); records.Next(); {
					seen.Add(1)
				}
				return nil
			}
		}})
		if err != nil || seen.Load() != int64(len(keys)) || (renderers.Load() == 1) != isSerial {
			t.Errorf("below %q: %d renderers got %d of %d keys, %v", bound, renderers.Load(), seen.Load(), len(keys), err)
		}
	}
}
