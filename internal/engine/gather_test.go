package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The keys are added without a search, so equal ones meet only in the sort. One fills more than a
// group, and some are too long to be gathered. The store can be encoded again, also after a failure.
func TestLargeStoreIsSortedInGroups(t *testing.T) {
	for _, room := range []int{0, 1000, gatherRoom} {
		s, random := &store{payloads: true, maxKeys: 1 << 20, maxBytes: 1 << 25}, rand.New(rand.NewPCG(1, 2))
		want := map[string]kept{}
		for _, position := range random.Perm(12 * maxGroup) {
			n := random.IntN(4 * maxGroup)
			key := fmt.Sprint(n%3, strings.Repeat("-", []int{0, 30, 60, longestGathered - 5}[n%4]), n)
			if position%8 == 0 {
				key = "1same"
			}
			text := fmt.Append(nil, position+1)
			s.reserve(1, keyHeader+len(key)+payloadOverhead+len(text))
			s.offerPayload(s.add([]byte(key), 1), payload{uint64(position + 1), text})
			want[key] = kept{want[key].count + 1, min(cmp.Or(want[key].position, math.MaxUint64), uint64(position+1))}
		}
		if len(s.bytes) < leastScattered {
			t.Fatalf("%d bytes are too few to be gathered", len(s.bytes))
		}
		s.bytes = s.bytes[: len(s.bytes) : len(s.bytes)+storeSlack+room]
		collector := NewCollector(t.Context(), Config{Parts: 1}, 1)
		for _, failure := range []error{nil, io.ErrClosedPipe, nil} {
			runs, data, err := collector.encodeParts(s, blockSize, nil, func(buffer []byte) ([]byte, error) { return buffer, failure })
			if !errors.Is(err, failure) {
				t.Fatalf("got %v, want %v", err, failure)
			} else if err != nil {
				continue
			}
			runs[0].Data = data
			got, order := visitAll(t, Runs{List: []Run{runs[0].Run}}, Recount{Serial: true})
			if !maps.Equal(got, want) || !slices.IsSorted(order[0]) || s.repeated != len(s.entries)-len(want) {
				t.Errorf("with %d bytes of room: got %d keys, want %d and in order", room, len(got), len(want))
			}
		}
	}
}
