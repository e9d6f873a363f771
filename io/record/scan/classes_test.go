package scan

import (
	"bytes"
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

func TestHasDigitEqualsAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := append(bytes.Repeat([]byte("/:\xb5"), rapid.IntRange(0, 9).Draw(t, "before")), rapid.SampledFrom([]byte("09a")).Draw(t, "byte"))
		text = append(text, bytes.Repeat([]byte("x"), rapid.IntRange(0, 20).Draw(t, "after"))...)
		if HasDigit(text) != bytes.ContainsAny(text, "09") {
			t.Fatalf("wrong about %q", text)
		}
	})
}
