package engine

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/io/storage"
)

// keys have lengths around those of images, digits and columns, long shared
// prefixes, and the bytes that padding could be mistaken for.
var keys = rapid.Custom(func(t *rapid.T) []string {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	alphabet := rapid.SampledFrom([]string{"\x00\x01", "ab\x00\xff", "abcdefghijklmnopqrstuvwxyz\x80"}).Draw(t, "alphabet")
	longest := rapid.SampledFrom([]int{3, 9, 20, 70}).Draw(t, "longest")
	prefixes := []string{"", strings.Repeat("p", rapid.SampledFrom([]int{0, 7, 15, 130, 3000}).Draw(t, "prefix"))}
	all := make([]string, rapid.SampledFrom([]int{0, 1, 20, 300, 5000}).Draw(t, "keys"))
	for i := range all {
		key := []byte(prefixes[random.IntN(2)])
		for range random.IntN(longest + 1) {
			key = append(key, alphabet[random.IntN(len(alphabet))])
		}
		all[i] = string(key)
	}
	return all
})

func configs(scratch string) *rapid.Generator[Config] {
	return rapid.Custom(func(t *rapid.T) Config {
		return Config{
			Parts:      rapid.SampledFrom([]int{1, 1, 2, 7}).Draw(t, "parts"),
			Memory:     rapid.SampledFrom([]int64{1, 20 << 10, 1 << 20, 1 << 30}).Draw(t, "memory"),
			Scratch:    storage.Path(rapid.SampledFrom([]string{"", scratch}).Draw(t, "scratch")),
			Goroutines: rapid.IntRange(1, 5).Draw(t, "goroutines"),
		}
	})
}

func hadoopPart(key string, parts int) int {
	hash := int32(1)
	for _, b := range []byte(key) {
		hash = 31*hash + int32(int8(b))
	}
	return int(hash&math.MaxInt32) % parts
}

func spansOf(keys []string) (text []byte, spans []scan.Span) {
	for _, key := range keys {
		spans = append(spans, scan.Span{Start: uint32(len(text)), End: uint32(len(text) + len(key))})
		text = append(text, key...)
	}
	return text, spans
}

func take(t rapid.TB, collector *Collector, tables ...*Table) [][]Run {
	for _, table := range tables {
		testenv.Must(t, table.Flush())
	}
	byPart, err := collector.Take()
	testenv.Must(t, err)
	return byPart
}

func checkRecords(t rapid.TB, runs Runs, want []string) {
	var got []string
	_, err := runs.Merge(context.Background(), Merge{Serial: true, NewRenderer: func() Renderer {
		return func(records *Records, _ *Output) error {
			for records.Next() {
				text := records.Key
				if records.Payload != nil {
					text = records.Payload[positionSize:]
				}
				got = append(got, fmt.Sprintf("%s=%d", text, records.Count))
			}
			return nil
		}
	}})
	testenv.Must(t, err)
	if !slices.Equal(got, want) {
		t.Fatalf("got %d records, want %d:\n%.300q\n%.300q", len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
}

func checkCounts(t rapid.TB, config Config, byPart [][]Run, counts map[string]int64) {
	want := make([][]string, config.Parts)
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		part := hadoopPart(key, config.Parts)
		want[part] = append(want[part], fmt.Sprint(key, "=", counts[key]))
	}
	for part, list := range byPart {
		runs := Runs{List: list, Config: config}
		checkRecords(t, runs, want[part])
		runs, err := runs.MergeSmall(context.Background())
		testenv.Must(t, err)
		checkRecords(t, runs, want[part])
	}
}

func TestCountsEqualAMap(t *testing.T) {
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		config := configs(scratch).Draw(t, "config")
		// So many shares leave each few runs, which forces scratch files together.
		collector := NewCollector(context.Background(), config, rapid.SampledFrom([]int{1, maxJobRuns / 10}).Draw(t, "shares"))
		first, second := collector.NewTable(), collector.NewTable()
		added, want := keys.Draw(t, "keys"), map[string]int64{}
		first.Add(spansOf(added))
		second.Add(spansOf(added[len(added)/2:]))
		for i, key := range added {
			const beyond32Bits = 1 << 33
			count := int64(i%3-1) * beyond32Bits
			second.Put([]byte(key), count)
			want[key] += 1 + count + int64(oneIf(i >= len(added)/2))
		}
		checkCounts(t, config, take(t, collector, first, second), want)
	})
}

func TestKeysPutAsNewMayComeTwice(t *testing.T) {
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		config := configs(scratch).Draw(t, "config")
		config.Memory = max(config.Memory, 20<<10) // with less, each key would get a file of its own
		collector := NewCollector(context.Background(), config, 1)
		table, want := collector.NewTable(), map[string]int64{}
		for _, key := range keys.Draw(t, "keys") {
			table.PutNew([]byte(key), 2)
			want[key] += 2
		}
		checkCounts(t, config, take(t, collector, table), want)
	})
}

func TestSmallestPayloadWins(t *testing.T) {
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		config := configs(scratch).Draw(t, "config")
		config.Parts = 1
		collector := NewCollector(context.Background(), config, 1)
		table, added := collector.NewTable(), keys.Draw(t, "keys")
		first, counts := map[string]int{}, map[string]int{}
		for _, position := range rand.New(rand.NewPCG(1, 2)).Perm(len(added)) {
			key := added[position]
			table.PutFirst([]byte(key), 1, uint64(position), fmt.Append(nil, "line ", position))
			if counts[key]++; counts[key] == 1 || position < first[key] {
				first[key] = position
			}
		}
		var want []string
		for _, key := range slices.Sorted(maps.Keys(counts)) {
			want = append(want, fmt.Sprintf("line %d=%d", first[key], counts[key]))
		}
		checkRecords(t, Runs{List: take(t, collector, table)[0], Config: config}, want)
	})
}

func TestVectorRankEqualsPortable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var entries []entry
		for _, digits := range rapid.SliceOfN(rapid.Uint64(), 0, maxSmallSort).Draw(t, "digits") {
			entries = append(entries, entry{digits: digits})
		}
		var got, want [maxSmallSort]uint8
		rank(entries, &got)
		if rankPortable(entries, &want); !slices.Equal(got[:len(entries)], want[:len(entries)]) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestCommonPrefix(t *testing.T) {
	const longest = 70
	for shared := range longest {
		for sizeA := range longest {
			for _, sizeB := range []int{0, sizeA, shared, longest} {
				// The bytes beyond a slice's length must not count, whether they can be read or not.
				for _, spare := range []int{0, 5, 40} {
					a, b := make([]byte, 2*longest), make([]byte, 2*longest)
					b[shared] = 0x80
					a, b = a[:sizeA:sizeA+spare], b[:sizeB:sizeB+spare]
					want := min(shared, sizeA, sizeB)
					if got, portable := commonPrefix(a, b), commonPrefixPortable(a, b); got != want || portable != want {
						t.Fatalf("%d and %d bytes that differ at %d: got %d, and %d without vectors", sizeA, sizeB, shared, got, portable)
					}
				}
			}
		}
	}
}

func TestLocateEqualsPortable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := slices.Grow(rapid.SliceOfN(rapid.Byte(), 0, 100).Draw(t, "text"), shortKeySize)
		keys := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) scan.Span {
			start := rapid.IntRange(0, len(text)).Draw(t, "start")
			return scan.Span{Start: uint32(start), End: uint32(rapid.IntRange(start, len(text)).Draw(t, "end"))}
		}), 1, batchSize).Draw(t, "keys")
		slots := make([]shortSlot, rapid.IntRange(1, 5000).Draw(t, "slots"))
		secret := seed{rapid.Uint64().Draw(t, "low"), rapid.Uint64().Draw(t, "high")}
		var got, want shortKeys
		if !locate(text, keys, slots, secret, &got.images, &got.homes) || !locatePortable(text, keys, slots, secret, &want.images, &want.homes) {
			t.Fatal("a key within the text was refused")
		}
		if got.images != want.images || got.homes != want.homes {
			t.Fatalf("got %v at %v, want %v at %v", got.images[:len(keys)], got.homes[:len(keys)], want.images[:len(keys)], want.homes[:len(keys)])
		}
		keys[len(keys)-1].Start = uint32(len(text) + 1)
		if locate(text, keys, slots, secret, &got.images, &got.homes) {
			t.Fatal("a key outside the text was accepted")
		}
	})
}

func TestDistributeOrdersByOneByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		shift, mask := rapid.UintRange(0, 56).Draw(t, "shift"), rapid.Uint64().Draw(t, "mask")
		from := make([]entry, 1+random.IntN(600))
		for i := range from {
			from[i] = entry{digits: random.Uint64() & mask, offset: uint32(i)}
		}
		to := make([]entry, len(from))
		start, previous := uint32(0), -1
		for _, end := range distribute(from, to, shift, new([256]uint32)) {
			bucket := uint8(to[start].digits >> shift)
			if int(bucket) <= previous || slices.ContainsFunc(to[start:end], func(e entry) bool { return uint8(e.digits>>shift) != bucket }) {
				t.Fatalf("the bucket from %d to %d is mixed or out of order", start, end)
			}
			start, previous = end, int(bucket)
		}
		slices.SortFunc(to, func(a, b entry) int { return int(a.offset) - int(b.offset) })
		if int(start) != len(from) || !slices.Equal(to, from) {
			t.Fatal("entries were lost")
		}
	})
}

func TestPartitionerEqualsHadoop(t *testing.T) {
	for key, want := range map[string][3]uint32{"": {1, 1, 1}, "Hello": {1, 0, 3}, "Hadoop": {0, 2, 5}, "é": {1, 2, 0}, "中国": {1, 1, 2}, "\xff": {0, 0, 2}} {
		if got := [3]uint32{partOf([]byte(key), 2), partOf([]byte(key), 3), partOf([]byte(key), 7)}; got != want {
			t.Errorf("%q: got parts %v, want %v", key, got, want)
		}
	}
}

func TestEqualHashesDoNotMergeKeys(t *testing.T) {
	for _, pattern := range []string{"%09d is first in a key", "last in this key is %09d", "a key too long for two halves %09d"} {
		key, other := collidingKeys(pattern)
		config := Config{Parts: 1}
		collector := NewCollector(t.Context(), config, 1)
		table := collector.NewTable()
		table.Add(spansOf([]string{key, other, key}))
		checkCounts(t, config, take(t, collector, table), map[string]int64{key: 2, other: 1})
	}
}

func collidingKeys(pattern string) (key, other string) {
	seen, hash := map[uint32]string{}, make([]uint32, 1)
	for i := 0; other == ""; i++ {
		key = fmt.Sprintf(pattern, i)
		text, spans := spansOf([]string{key})
		hashAll(slices.Grow(text, shortKeySize), spans, wholeBatch[:1], hash)
		other, seen[hash[0]] = seen[hash[0]], key
	}
	return key, other
}

// Keys that differ in few bits, or that would zero an unseeded product, are what
// makes a weak hash quadratic.
func TestPatternedKeysSpreadOut(t *testing.T) {
	const count = 1 << 14
	table := newTable(1, nil)
	for shift := 0; shift <= 64-14; shift += 5 {
		for _, image := range []func(n uint64) (uint64, uint64){
			func(n uint64) (uint64, uint64) { return n << shift, 9 << 56 },
			func(n uint64) (uint64, uint64) { return 0, n<<min(shift, 42) | 16<<56 },
			func(n uint64) (uint64, uint64) { return n << shift, n<<shift>>8 | 16<<56 },
		} {
			load := map[int]int{}
			for n := range uint64(count) {
				low, high := image(n)
				load[table.short.seed.home(low, high, count)]++
			}
			if worst := slices.Max(slices.Collect(maps.Values(load))); worst > 40 {
				t.Errorf("shift %d: %d keys share a home", shift, worst)
			}
		}
	}
}

func spilled(t *testing.T) Runs {
	config := Config{Parts: 1, Memory: 100 << 10, Inline: 1, Scratch: storage.Path(t.TempDir())}
	collector := NewCollector(t.Context(), config, 1)
	table := collector.NewTable()
	for i := range 100_000 {
		table.Put(fmt.Append(nil, "key ", i), 1)
	}
	return Runs{List: take(t, collector, table)[0], Config: config}
}

func TestPassesLeaveNoFiles(t *testing.T) {
	runs := spilled(t)
	totals, err := runs.Merge(t.Context(), skipping)
	left, _ := os.ReadDir(string(runs.Config.Scratch))
	if fanIn := runs.Config.fanIn(runs.List); fanIn*fanIn > len(runs.List) {
		t.Fatalf("%d runs need no more than two passes of %d", len(runs.List), fanIn)
	}
	if err != nil || totals.Distinct != 100_000 || len(left) != len(runs.List) {
		t.Errorf("got %d keys, %v, and %d files for %d runs", totals.Distinct, err, len(left), len(runs.List))
	}
}

var skipping = Merge{NewRenderer: func() Renderer { return skipAll }}

func skipAll(records *Records, _ *Output) error {
	for records.Next() {
		_ = records.Key
	}
	return nil
}

func TestMergesShareTheOpenFiles(t *testing.T) {
	runs := spilled(t)
	runs.Config.Memory = 1 << 30
	for _, left := range []int{0, 2 * minOpenFiles, len(runs.List)} {
		var other fileShare
		other.take(maxOpenFiles - left)
		var held int
		totals, err := runs.Merge(t.Context(), Merge{NewRenderer: func() Renderer {
			held = openFiles.taken - int(other)
			return skipAll
		}})
		if other.release(); err != nil || totals.Distinct != 100_000 || held != max(left, minOpenFiles) || openFiles.taken != 0 {
			t.Errorf("with %d files left: %d keys, %v, %d files held and %d kept", left, totals.Distinct, err, held, openFiles.taken)
		}
	}
}

func TestMergeStopsAtErrors(t *testing.T) {
	runs, failure := spilled(t), errors.New("failed")
	render := func(records *Records, out *Output) error {
		for out.Proceed() && records.Next() {
			out.Bytes = append(out.Bytes, records.Key...)
		}
		return nil
	}
	for _, merge := range []Merge{
		{NewRenderer: func() Renderer { return render }, Write: func([]byte) error { return failure }},
		{NewRenderer: func() Renderer { return func(*Records, *Output) error { return failure } }},
	} {
		if _, err := runs.Merge(t.Context(), merge); !errors.Is(err, failure) {
			t.Errorf("got %v", err)
		}
	}
	testenv.Must(t, os.Truncate(string(runs.List[0].File), 100))
	if _, err := runs.Merge(t.Context(), skipping); err == nil {
		t.Error("a truncated scratch file was merged")
	}
}

func FuzzRun(f *testing.F) {
	f.Add([]byte("\x00\x01\x01a\x01\x01\x02b"), false)
	f.Add([]byte("\x00\x01\x01a\x09positionx"), true)
	f.Add([]byte("\x00\x02\x01ab\x00\x01\x01a\x01\x00\x01"), false)
	f.Fuzz(func(t *testing.T, records []byte, payloads bool) {
		data := binary.LittleEndian.AppendUint64(nil, uint64(len(records)))
		damaged := []Run{{Data: append(data, records...), Payloads: payloads}, {Data: records}, {Data: append(data, records...)}}
		for _, list := range [][]Run{damaged[:1], damaged[1:2], {damaged[0], damaged[2]}} {
			_, _ = Runs{List: list}.Merge(t.Context(), skipping) // it must not panic
		}

		config, want := Config{Parts: 2, Memory: 1}, map[string]int64{}
		collector := NewCollector(t.Context(), config, 1)
		table := collector.NewTable()
		for key := range strings.SplitSeq(string(records), "\x01") {
			table.Put([]byte(key), 1)
			testenv.Must(t, table.Flush())
			want[key]++
		}
		checkCounts(t, config, take(t, collector), want)
	})
}
