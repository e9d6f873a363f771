package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

// zipfKeys returns words as often as a text has them.
func zipfKeys(n int, format string) []string {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 1<<20)
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf(format, zipf.Uint64())
	}
	return keys
}

func BenchmarkCountAndMerge(b *testing.B) {
	for name, format := range map[string]string{"short": "w%x", "long": "a key that is too long for a slot %x"} {
		b.Run(name, func(b *testing.B) {
			text, spans := spansOf(zipfKeys(1<<20, format))
			text = slices.Grow(text, shortKeySize)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				config := Config{Parts: 1}
				collector := NewCollector(b.Context(), config, 1)
				table := collector.NewTable()
				table.Add(text, spans)
				testenv.Must(b, table.Flush())
				byPart, err := collector.Take()
				testenv.Must(b, err)
				_, err = Runs{byPart[0], config}.Merge(b.Context(), skipping)
				testenv.Must(b, err)
			}
		})
	}
}
