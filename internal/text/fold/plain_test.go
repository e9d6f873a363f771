package fold

import (
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func check(t rapid.TB, text string) {
	if got, want := string(Append(nil, []byte(text))), string(respell(appendFolded(nil, []byte(text)))); got != want {
		t.Fatalf("%q: got %q, want %q", text, got, want)
	}
}

func TestRuneByRuneEqualsTheWholeText(t *testing.T) {
	for r := range unicode.MaxRune / 8 {
		check(t, "I"+string(r)+" É")
	}
	pieces := rapid.SampledFrom([]string{"A", "i", " ", "\x00", "Ж", "ß", "Σ", "ς", "İ", "\u0307", "\u0301", "\u212a", "Ⱥ", "語", "😀", "𐐀", "\xff", "\xd0", "\xe8\xaa", "\x96"})
	rapid.Check(t, func(t *rapid.T) { check(t, strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")) })
}
