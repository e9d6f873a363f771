package engine

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func TestSearchStopsOnlyWhileKeysHardlyRepeat(t *testing.T) {
	config := Config{Parts: 2, Memory: 1 << 20, Goroutines: 1}
	collector := NewCollector(context.Background(), config, 1)
	table, want := collector.NewTable(), map[string]int64{}
	const keys = 50_000
	for _, phase := range []struct {
		distinct int
		appends  bool
	}{{100, false}, {keys, true}, {100, false}} {
		var added []string
		for i := range keys {
			key := strings.Repeat("k", i%2*20) + fmt.Sprint(i%phase.distinct)
			added = append(added, key)
			want[key]++
		}
		table.Add(spansOf(added))
		if table.appends != phase.appends {
			t.Errorf("after %d distinct keys, appends is %v", phase.distinct, table.appends)
		}
	}
	checkCounts(t, config, take(t, collector, table), want)
}

// What a first table hands on is rewritten, and so must be distinct.
func TestRewritingTableKeepsSearching(t *testing.T) {
	collector := NewCollector(context.Background(), Config{Parts: 1, Memory: 1 << 20, Goroutines: 1}, 1)
	rewrites := 0
	table, _ := collector.NewRewritingTables(func(key []byte, _ int64) { rewrites += oneIf(string(key) == "often") })
	for i := range 50_000 {
		table.Put(fmt.Append(nil, i), 1)
	}
	for range 1000 {
		table.Put([]byte("often"), 1)
	}
	if take(t, collector, table); rewrites != 1 {
		t.Errorf("one key was rewritten %d times", rewrites)
	}
}

func TestLargeKeysGetTheMemoryOfShortOnes(t *testing.T) {
	config := Config{Parts: 1, Memory: 8 << 20, Goroutines: 1}
	collector := NewCollector(context.Background(), config, 1)
	table, want := collector.NewTable(), map[string]int64{}
	for i := 0; int64(i)*1000 < table.memory; i++ {
		key := fmt.Sprintf("%1000d", i)
		table.Put([]byte(key), 1)
		want[key]++
	}
	byPart := take(t, collector, table)
	if runs := len(byPart[0]); runs != 2 {
		t.Errorf("keys that fill the table once made %d runs", runs)
	}
	checkCounts(t, config, byPart, want)
}
