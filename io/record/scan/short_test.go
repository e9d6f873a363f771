package scan

import (
	"bytes"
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
