package glob

import (
	"slices"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, yes, no string }{
		{"*.txt", "a.txt .txt", "a.TXT a.txtx"},
		{"**x", "x abx", "xa"},
		{"?", "a 中", "ab"},
		{"[a-c^]", "b ^", "d"},
		{"[!a]", "b", "a"},
		{"[^a]", "b", "a"},
		{`\[\*`, "[*", "[a"},
		{"{a,b{1,2},}x", "ax b2x x", "bx"},
		{"a],}*", "a],}", "a"},
		{"(a|b)+*", "(a|b)+", "a"},
	} {
		components, err := Compile(c.pattern)
		if err != nil {
			t.Fatal(c.pattern, err)
		}
		for name := range strings.FieldsSeq(c.yes + " " + c.no) {
			if got, want := components[0].Pattern.MatchString(name), slices.Contains(strings.Fields(c.yes), name); got != want {
				t.Errorf("%q on %q: got %v", c.pattern, name, got)
			}
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for _, pattern := range []string{"[a", "{a", "[z-a]", `a\`, "[]"} {
		if _, err := Compile(pattern); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

func TestExpandPaths(t *testing.T) {
	got, err := ExpandPaths("{f,f}/{d/f,d/f,x{1/a,2}}")
	if want := []string{"{f,f}/d/f", "{f,f}/d/f", "{f,f}/x1/a", "{f,f}/x2"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := ExpandPaths(strings.Repeat("{a/,b/}", 20)); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a millionfold expansion gave %v", err)
	}
}

func FuzzGlob(f *testing.F) {
	for _, seed := range []string{"a*", "{a/b,[c-d]}", `\{`, "[-]", "{{,/}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		patterns, _ := ExpandPaths(text)
		for _, pattern := range patterns[:min(len(patterns), 10)] {
			_, _ = Compile(pattern) // it must not panic
		}
		// Any name is matched by itself, escaped.
		name := strings.ReplaceAll(strings.ToValidUTF8(text[:min(len(text), 200)], ""), "/", "")
		components, err := Compile(strings.TrimSuffix(strings.ReplaceAll(name, "", `\`), `\`) + "{,}")
		if err != nil || !components[0].Pattern.MatchString(name) {
			t.Errorf("%q does not match itself: %v", name, err)
		}
	})
}
