package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/io/storage"
)

// A kept is what is known of a key: its count, and its least position, if it has payloads.
type kept struct {
	count    int64
	position uint64
}

// A piling describes the keys that two tables get.
type piling struct {
	keys, distinct int
	payloads       bool
	inline         int64
}

// keyNumbered has short, medium and long keys, the empty one, and now and then one beyond a page.
func keyNumbered(n int) string {
	switch {
	case n == 0:
		return ""
	case n%10_007 == 0:
		return fmt.Sprint(n, strings.Repeat("x", 9*pageSize))
	}
	return fmt.Sprint(n, strings.Repeat("-", []int{0, 0, 15, 40}[n%4]))
}

func (p piling) fill(t *testing.T) (Runs, map[string]kept) {
	config := Config{Parts: 1, Unordered: true, Memory: 256 << 20, Inline: p.inline, Scratch: storage.Path(t.TempDir()), Goroutines: 2}
	collector := NewCollector(t.Context(), config, 1)
	if p.inline > 0 {
		collector.takeInline(p.inline - firstPileSize) // which leaves room for one table's pile
	}
	tables, random, want := []*Table{collector.NewTable(), collector.NewTable()}, rand.New(rand.NewPCG(1, 2)), map[string]kept{}
	for i, position := range random.Perm(p.keys) {
		key, count := keyNumbered(random.IntN(p.distinct)), []int64{1, 1, 1, 0, -1 << 33}[i%5]
		known, seen := want[key]
		known.count += count
		if p.payloads {
			tables[i%2].PutFirst([]byte(key), count, uint64(position+1), fmt.Append(nil, position+1))
		} else {
			tables[i%2].Put([]byte(key), count)
		}
		if p.payloads && (!seen || uint64(position+1) < known.position) {
			known.position = uint64(position + 1)
		}
		want[key] = known
	}
	return Runs{List: take(t, collector, tables...)[0], Config: config}, want
}

// visitAll returns what a second pass sees, and the keys in the order of each visitor.
func visitAll(t *testing.T, runs Runs, pass Recount) (got map[string]kept, byVisitor [][]string) {
	var mu sync.Mutex
	got, pass.Parts = map[string]kept{}, 1
	pass.NewVisitor = func(*Table) func(*Records) error {
		mu.Lock()
		defer mu.Unlock()
		visitor := len(byVisitor)
		byVisitor = append(byVisitor, nil)
		var busy sync.Mutex
		return func(records *Records) error {
			if !busy.TryLock() {
				return errors.New("two goroutines share a visitor")
			}
			defer busy.Unlock()
			mu.Lock()
			defer mu.Unlock()
			for records.Next() {
				key, known := string(records.Key), kept{count: records.Count}
				if records.Payload != nil {
					known.position = binary.BigEndian.Uint64(records.Payload)
				}
				if _, twice := got[key]; twice || known.position > 0 && string(records.Payload[positionSize:]) != fmt.Sprint(known.position) {
					return fmt.Errorf("%.30q has come twice, or with the payload %q", key, records.Payload)
				}
				got[key], byVisitor[visitor] = known, append(byVisitor[visitor], key)
			}
			return nil
		}
	}
	_, totals, err := runs.Recount(t.Context(), pass)
	testenv.Must(t, err)
	if pass.MinCount == 0 && totals.Distinct != int64(len(got)) {
		t.Errorf("the totals have %d keys of %d", totals.Distinct, len(got))
	}
	return got, byVisitor
}

func TestPilesGiveEachKeyOnce(t *testing.T) {
	for name, p := range map[string]piling{
		"mostly new":             {keys: 150_000, distinct: 300_000},
		"mostly known":           {keys: 200_000, distinct: 50_000},
		"beyond their allowance": {keys: 200_000, distinct: 200_000, inline: 4 * firstPileSize},
	} {
		for _, p.payloads = range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", p.payloads), func(t *testing.T) {
				runs, want := p.fill(t)
				if !slices.ContainsFunc(runs.List, Run.isPile) || runs.canSumPiles() != (p.inline == 0) {
					t.Fatal("the runs are not of the kinds that this test is for")
				}
				runs, err := runs.MergeSmall(t.Context())
				testenv.Must(t, err)
				if got, _ := visitAll(t, runs, Recount{AnyOrder: true}); !maps.Equal(got, want) {
					t.Errorf("got %d keys, want %d, or their counts or payloads differ", len(got), len(want))
				}
			})
		}
	}
}

func TestPilesAreSortedWhereOrderIsNeeded(t *testing.T) {
	runs, want := piling{keys: 100_000, distinct: 200_000, payloads: true}.fill(t)
	sorted := slices.Sorted(maps.Keys(want))
	const bound = "15"
	below, _ := slices.BinarySearch(sorted, bound)
	foreign, pile := runs, *runs.List[0].Pile
	foreign.List, pile.Hasher = slices.Clone(runs.List), thisHasher+1
	foreign.List[0].Pile = &pile
	cramped := runs
	cramped.Config.Memory = 256 << 10
	for name, c := range map[string]struct {
		runs    Runs
		pass    Recount
		inOrder int
	}{
		"by default":          {runs, Recount{Serial: true}, len(sorted)},
		"in groups":           {runs, Recount{Serial: true, AnyOrder: true, Grouped: true}, len(sorted)},
		"of another process":  {foreign, Recount{Serial: true, AnyOrder: true}, len(sorted)},
		"with large buckets":  {cramped, Recount{Serial: true, AnyOrder: true}, len(sorted)},
		"below a bound":       {runs, Recount{AnyOrder: true, SerialBelow: bound}, below},
		"only to one visitor": {runs, Recount{AnyOrder: true, Serial: true}, 0},
	} {
		got, byVisitor := visitAll(t, c.runs, c.pass)
		if !maps.Equal(got, want) || (len(byVisitor) == 1) != c.pass.Serial || !slices.Equal(byVisitor[0][:c.inOrder], sorted[:c.inOrder]) {
			t.Errorf("%s: %d visitors have got %d keys of %d, or in the wrong order", name, len(byVisitor), len(got), len(want))
		}
	}
}

func TestPilesHideRareAndExcludedKeys(t *testing.T) {
	config := Config{Parts: 1, Unordered: true, Memory: 1 << 30}
	collector := NewCollector(t.Context(), config, 1)
	// The exclusions are so few that they become a sorted run.
	table, exclusions, want := collector.NewTable(), collector.NewTable(), map[string]kept{}
	for n := range uint64(100_000) {
		key := fmt.Append(nil, n%70_000)
		table.PutFirst(key, 1, n+1, fmt.Append(nil, n+1))
		if n%10 == 0 {
			exclusions.Exclude(key)
		} else if first := n - 70_000; n >= 70_000 {
			want[string(key)] = kept{2, first + 1}
		}
	}
	runs := Runs{List: take(t, collector, table, exclusions)[0], Config: config}
	got, byVisitor := visitAll(t, runs, Recount{AnyOrder: true, Serial: true, MinCount: 2})
	if runs.canSumPiles() || slices.IsSorted(byVisitor[0]) || !maps.Equal(got, want) {
		t.Errorf("got %d keys, want %d and in no order", len(got), len(want))
	}
}

func TestEqualHashesDoNotMergePiledKeys(t *testing.T) {
	config := Config{Parts: 1, Unordered: true}
	collector := NewCollector(t.Context(), config, 1)
	table := collector.NewTable()
	key, other := collidingKeys("%09d")
	text, keys := spansOf([]string{key, other, key})
	table.piler.add(&batchOf{text: slices.Grow(text, shortKeySize), keys: keys}, wholeBatch[:3])
	runs, err := Runs{List: slices.Repeat(take(t, collector, table)[0], 2), Config: config}.MergeSmall(t.Context())
	testenv.Must(t, err)
	if got, _ := visitAll(t, runs, Recount{AnyOrder: true}); !maps.Equal(got, map[string]kept{key: {count: 4}, other: {count: 2}}) {
		t.Errorf("got %v", got)
	}
}

func TestPilesStopGrowingOnceKeysRepeat(t *testing.T) {
	const first, keys = 100_000, 5_000_000
	for _, repeated := range []int{5, first} {
		config := Config{Parts: 1, Unordered: true, Memory: 1 << 30, Goroutines: 1}
		collector := NewCollector(t.Context(), config, 1)
		table, key := collector.NewTable(), make([]byte, 4)
		for n := range keys {
			if n >= first {
				n %= repeated
			}
			binary.BigEndian.PutUint32(key, uint32(n))
			table.Put(key, 1)
		}
		if size := decodedSize(take(t, collector, table)[0]); size > keys*(pileHeader+4)/2 {
			t.Errorf("with %d keys that repeat, the piles take %d bytes", repeated, size)
		}
	}
}

func TestKeysOfSeveralPartsAreNotPiled(t *testing.T) {
	config := Config{Parts: 3, Unordered: true}
	collector := NewCollector(t.Context(), config, 1)
	table, want := collector.NewTable(), map[string]int64{}
	for n := range 70_000 {
		table.Put(fmt.Append(nil, n), 1)
		want[fmt.Sprint(n)] = 1
	}
	checkCounts(t, config, take(t, collector, table), want)
}

// If they crowded in a table, each would search past all before it.
func TestKeysOfABucketSpreadOutInATable(t *testing.T) {
	runs, _ := piling{keys: 150_000, distinct: 300_000}.fill(t)
	table, homes := longKeys{slots: make([]longSlot, 8)}, map[int]bool{}
	for _, run := range runs.List {
		for _, page := range run.Pile.Pages[1] {
			for p := piled(page.In(run.Data)); len(p) > 0; p = p[p.size(false):] {
				homes[table.home(p.hash())] = true
			}
		}
	}
	if len(homes) < len(table.slots)/2 {
		t.Errorf("the keys have only %d of %d homes", len(homes), len(table.slots))
	}
}
