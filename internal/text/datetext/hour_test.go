package datetext

import (
	"testing"

	"pgregory.net/rapid"
)

// What a finder remembers must not change what it finds.
func TestValuesMeanTheSameInAnyCompany(t *testing.T) {
	pieces := [][]string{
		{"", "", "", "x ", "1"}, {"2024-03-09", "2024-03-09", "2024-03-9", "2024-03- 9", "2024-13-09"}, {"T10:", "T10:", " 24:", "1", ""},
		{"00", "59", "60", "x"}, {":00", ":61", ""}, {"", ".5", ".123456", "."}, {"", "Z", "+01:00", "-03", "+1 pm", " pm", " Europe/Paris"},
	}
	rapid.Check(t, func(t *rapid.T) {
		fresh := Finder{Clock: rapid.Bool().Draw(t, "clock")}
		if format := rapid.SampledFrom([]string{"", "", "%F", "%m-%d", "%F%t%H"}).Draw(t, "format"); format != "" {
			fresh.Pattern, _ = Compile(format)
		}
		finder, chosen := fresh, make([]int, len(pieces))
		for range 60 {
			changed := rapid.IntRange(0, len(pieces)-1).Draw(t, "piece")
			chosen[changed] = rapid.IntRange(0, len(pieces[changed])-1).Draw(t, "choice")
			value := make([]byte, 0, 64)
			for i, choice := range chosen {
				value = append(value, pieces[i][choice]...)
			}
			if got, want := finder.FindInValue(value), new(fresh).Find(value, len(value)); got != want {
				t.Fatalf("%q gave %x, want %x", value, got, want)
			}
		}
	})
}
