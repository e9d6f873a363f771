package scan

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestClassesEqualAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var members []string
		text := rapid.SliceOfN(rapid.Byte(), 0, 200).Draw(t, "text")
		for range len(Masks{}) {
			set := rapid.SliceOfN(rapid.Byte(), 0, 2).Draw(t, "members")
			members, text = append(members, string(set)), append(text, bytes.Repeat(set, rapid.IntRange(1, 70).Draw(t, "run"))...)
		}
		text = bytes.Repeat(text, rapid.IntRange(0, 9).Draw(t, "times"))
		masks := NewClasses(members...).Classify(nil, text)
		for class, set := range members {
			var want []uint32
			for i, c := range text {
				if bytes.IndexByte([]byte(set), c) >= 0 {
					want = append(want, 7+uint32(i))
				}
			}
			var some []uint64
			for _, m := range masks {
				some = append(some, m[class])
			}
			if got := AppendPositions(nil, some, 7); !slices.Equal(got, want) {
				t.Fatalf("class %d: got %v, want %v", class, got, want)
			}
		}
	})
}

func TestDecodingEqualsAPlainLoop(t *testing.T) {
	escapes, longest := NewEscapes(`n"\f`, "\n\"\\\f"), 0
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		from := random.IntN(2 * stride)
		text, stops := bytes.Repeat([]byte{'\\'}, from), make([]uint64, 32)
		// decoded[i] is what the text up to i stands for, where it may stop there.
		decoded, plain, ended := map[int]string{from: ""}, "", false
		for len(text) < 1000 {
			piece := []string{"a", "é", `\n`, `\"`, `\\`}[random.IntN(5)]
			if random.IntN(300) == 0 {
				piece = `\f` // which shares its place with the quote
			} else if random.IntN(300) == 0 {
				piece, ended = []string{`"n`, `\u`, "\\\xee"}[random.IntN(3)], true
			}
			if piece[0] == '\\' || piece[0] == '"' {
				stops[len(text)/stride] |= 1 << (len(text) % stride)
				plain += string(escapes.Meaning(piece[1]))
			} else {
				decoded[len(text)+1] = plain + piece[:1]
				plain += piece
			}
			if ended {
				delete(decoded, len(text)+1)
			} else {
				decoded[len(text)+len(piece)] = plain
			}
			text = append(text, piece...)
		}
		got, stopped := escapes.AppendDecoded(make([]byte, 1, 1+random.IntN(1500)), text, stops, from)
		if want, ok := decoded[stopped]; !ok || string(got[1:]) != want {
			t.Fatalf("%q up to %d: got %q, want %q", text[from:], stopped-from, got[1:], want)
		}
		longest = max(longest, stopped-from)
	})
	if longest < 4*stride {
		t.Errorf("it never went beyond %d bytes", longest)
	}
}
