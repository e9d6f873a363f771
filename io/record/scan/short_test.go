package scan

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// drawText has more of the same bytes in its spare capacity.
func drawText(t *rapid.T, from string) []byte {
	text := rapid.SliceOfN(rapid.SampledFrom([]byte(from)), 0, 40).Draw(t, "text")
	return text[:rapid.IntRange(0, len(text)).Draw(t, "size")]
}

func TestSkipPlainJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawText(t, "abcdefgh !#[]\x7f\"\\\x1f\xa2")
		want := slices.IndexFunc(append(slices.Clip(text), 0), func(c byte) bool { return c < ' ' || c > 0x7f || c == '"' || c == '\\' })
		if got := SkipPlainJSON(text); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestBetweenBlanks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := drawText(t, "abcd \t\f\xa0")
		fields := bytes.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
		for n := 1; n <= len(fields)+1; n++ {
			start, end, ok := BetweenBlanks(line, n)
			if ok != (n <= len(fields)) || ok && !bytes.Equal(line[start:end], fields[n-1]) {
				t.Fatalf("field %d is %d to %d, %v", n, start, end, ok)
			}
		}
	})
}
