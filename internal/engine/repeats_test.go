package engine

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

// Stretches of a few keys, which the repeats count, take turns with stretches of new ones, which fill the table and
// end its searches. The stretches come in no order, as when goroutines help each other.
func TestRepeatsKeepTheirCountsAndFirstPayloads(t *testing.T) {
	for _, config := range []Config{{Memory: 8 << 20}, {Memory: 256 << 20, Unordered: true}} {
		config.Parts, config.Goroutines, config.Scratch = 1, 1, storage.Path(t.TempDir())
		collector := NewCollector(t.Context(), config, 1)
		table, random, want, counted := collector.NewTable(), rand.New(rand.NewPCG(1, 2)), map[string]kept{}, false
		for _, stretch := range []int{2, 0, 1, 3, 5, 7, 8, 4, 9, 11, 10, 12} {
			var keys, texts []string
			var batch record.Batch
			for i := range 20_000 + stretch%2*40_000 {
				key, position := keyNumbered(random.IntN(300)*[]int{1, 4, 4}[i%3]), uint64(stretch*100_000+i+1)
				if stretch%2 == 1 {
					key = fmt.Sprint("new", position)
				}
				keys, texts, batch.Positions = append(keys, key), append(texts, fmt.Sprint(position)), append(batch.Positions, position)
				want[key] = kept{want[key].count + 1, min(cmp.Or(want[key].position, position), position)}
			}
			batch.Text, batch.Records = spansOf(texts)
			text, spans := spansOf(keys)
			table.AddFirst(&batch, text, spans, true)
			counted = counted || table.repeats.keys != nil && table.repeats.keys.used > 0
		}
		got, _ := visitAll(t, Runs{List: take(t, collector, table)[0], Config: config}, Recount{AnyOrder: true})
		if !counted || !maps.Equal(got, want) {
			t.Errorf("in %d bytes: got %d keys, want %d with other counts or payloads; repeats counted: %v", config.Memory, len(got), len(want), counted)
		}
	}
}
