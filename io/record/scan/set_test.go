package scan

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMarksEqualAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "members")
		text := bytes.Repeat(append(rapid.SliceOfN(rapid.Byte(), 0, 200).Draw(t, "text"), members...), rapid.IntRange(0, 60).Draw(t, "times"))
		var want []uint32
		for i, c := range text {
			if bytes.IndexByte(members, c) >= 0 {
				want = append(want, uint32(i))
			}
		}
		if got := NewSet(string(members)).AppendMarks(nil, text); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
