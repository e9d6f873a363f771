package fold_test

import (
	"testing"
	"unicode"

	"github.com/beamtally/beamtally/internal/text/fold"
)

func folded(text string) string { return string(fold.Append([]byte(">"), []byte(text))[1:]) }

func TestSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"ΚΌΣΜΟΣ": "κόσμος", "κόσμοσ, ΣΑΣ.": "κόσμος, σας.", "Σ": "σ", "İSTANBUL": "istanbul", "I\u0307zmit": "izmit", "ꮳꮃꭹ": "ᏣᎳᎩ", "É\xff": "é\xff",
	} {
		if got := folded(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAllCasesOfALetterAreOne(t *testing.T) {
	for r := range unicode.MaxRune {
		if other := unicode.SimpleFold(r); other != r && folded("a"+string(r)) != folded("a"+string(other)) {
			t.Errorf("%q and %q differ", r, other)
		}
	}
}
