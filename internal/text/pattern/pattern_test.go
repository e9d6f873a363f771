package pattern

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

// check gives each text with and without spare capacity, which holds what could complete a match.
func check(t rapid.TB, expression string, texts ...string) {
	want, wantErr := regexp.Compile(expression)
	p, err := Compile(expression)
	if err != nil || wantErr != nil {
		if err == nil || wantErr == nil || err.Error() != wantErr.Error() {
			t.Fatalf("%q: got the error %v, want %v", expression, err, wantErr)
		}
		return
	}
	m := p.Matcher()
	defer m.Release()
	for _, text := range texts {
		roomy := []byte(text + strings.Repeat("ab", 40))[:len(text)]
		if want := want.MatchString(text); m.Match(roomy) != want || m.Match(roomy[:len(text):len(text)]) != want {
			t.Fatalf("%q in %q: want %v", expression, text, want)
		}
	}
}

func TestMatchesAsRegexpDoes(t *testing.T) {
	parts := rapid.SampledFrom([]string{
		"a", "a", "b", "ab", "k", "s", "_", " ", "é", "я", "語", "😀", `\n`, `\x{fffd}`, ".", "[^a]", "[a-c]", "[а-я]", `\pL`, `\d`, `\W`,
		"^", "$", `\A`, `\z`, `\b`, `\B`, "(?i)", "(?m)", "(?s)", "|", "*", "+", "?", "{2}", "(a|bb)", "(|b)", `[^\x00-\x{10ffff}]`,
	})
	pieces := rapid.SampledFrom([]string{
		"a", "a", "b", "b", "A", "K", "\u212a", "ſ", "_", "7", " ", "\n", "é", "É", "я", "語", "😀", "\ufffd", "\xff", "\xa9", "\xe8\xaa", "\x00",
		strings.Repeat("-", 23), strings.Repeat("x", 58),
	})
	join := func(parts []string) string { return strings.Join(parts, "") }
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.Map(rapid.SliceOfN(pieces, 0, 12), join), 50, 50).Draw(t, "texts")
		for _, expression := range rapid.SliceOfN(rapid.Map(rapid.SliceOfN(parts, 0, 5), join), 30, 30).Draw(t, "expressions") {
			check(t, expression, texts...)
		}
	})
}

func TestMatchIsFoundAtEachOffset(t *testing.T) {
	for expression, match := range map[string]string{"(?i)sshd": "ſSHD", `\bab\b`: "ab", "語x": "語x", "(?m)^$": "\n\n", `\x{fffd}`: "語", `\x{fffd}yyy|語z`: "😀yyy語yyy", `.y`: "\xffy"} {
		for before := range 330 {
			check(t, expression, strings.Repeat("-", before)+match, strings.Repeat("x", before)+match+"-")
		}
	}
}

// The pattern has a million states.
func TestMemoryIsBounded(t *testing.T) {
	const expression = "a[ab]{20}$"
	p, err := Compile(expression)
	testenv.Must(t, err)
	m, random := p.Matcher(), rand.New(rand.NewPCG(1, 2))
	for range 50 {
		text := make([]byte, 2000)
		for i := range text {
			text[i] = "ab"[random.IntN(2)]
		}
		if got := m.Match(text); got != (text[len(text)-21] == 'a') || 4*len(m.rows) > maxMemory {
			t.Fatalf("got %v for a text that ends in %s, with %d states", got, text[len(text)-21:], len(m.keys))
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`(?i)\bwarn|err(or)?$`, "a line of some length with a Warning")
	f.Add(`[^\pL]{2}é`, "\xff\xe8\xaaé, and enough after it to skip")
	f.Fuzz(func(t *testing.T, expression, text string) { check(t, expression, text, text+text) })
}
