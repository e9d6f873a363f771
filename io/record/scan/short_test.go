package scan

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// drawText has more of the same bytes in its spare capacity.
func drawText(t *rapid.T, from string) []byte {
	text := rapid.SliceOfN(rapid.SampledFrom([]byte(from)), 0, 300).Draw(t, "text")
	return text[:rapid.IntRange(0, len(text)).Draw(t, "size")]
}

func TestSkip(t *testing.T) {
	classes := NewClasses("\"\\", "\x1f\xa2")
	rapid.Check(t, func(t *rapid.T) {
		text := drawText(t, strings.Repeat("abcdefgh !#[]\x7f\xa3", 8)+"\"\\\x1f\xa2")
		want := slices.IndexFunc(append(slices.Clip(text), '"'), func(c byte) bool { return strings.IndexByte("\"\\\x1f\xa2", c) >= 0 })
		if got := classes.Skip(text); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestBetweenBlanks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	var lines []Span
	for range 3000 {
		start := len(text)
		for range []int{0, 1, 2, 5, 5, 11, 11, 30, 62, 63, 64, 65, 200}[random.IntN(13)] {
			text = append(text, "abcd \t\f\xa0"[random.IntN(8)])
		}
		lines, text = append(lines, Span{uint32(start), uint32(len(text))}), append(text, '\n')
	}
	for n := 1; n <= 70; n++ {
		for i, got := range AppendBetweenBlanks(nil, text, lines, n) {
			fields := bytes.FieldsFunc(lines[i].In(text), func(r rune) bool { return r == ' ' || r == '\t' })
			if n > len(fields) && got != (Span{}) || n <= len(fields) && !bytes.Equal(got.In(text), fields[n-1]) {
				t.Fatalf("field %d of %v is %v", n, lines[i], got)
			}
		}
	}
}
