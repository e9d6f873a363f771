package datetext

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// What a finder remembers must not change what it finds.
func TestValuesMeanTheSameInAnyCompany(t *testing.T) {
	pieces := [][]string{
		{"", "", "", "x ", "# ", "1"}, {"2024-03-09", "2024-03-09", "2024-03-9", "2024-03- 9", "2024-13-09", "09.03.2024", "3/9/2024", "Mar 9, 2024", "Mar  9", "Mar 9 1:00", "2024.3.9", "2024-Mar-09", "9 Mar 2024"},
		{"T10:", "T10:", " 23:", " 9:", " 12:", " 0:", " 24:", " 123:", "T1x:", " x1:", "T:", "T1015", "1", " ", ""},
		{"00", "59", "60", "5", "x"}, {":00", ":61", ":0x", ""}, {"", "", "", ".5", ".123456", "."}, {"", "Z", "+01:00", "-03", "+1 pm", " pm", " AM", " UTC", " xm", " ax", "-pm", " Europe/Paris", " 2023", "\x1b[0m"},
	}
	rapid.Check(t, func(t *rapid.T) {
		fresh := Finder{Clock: rapid.Bool().Draw(t, "clock"), Genre: rapid.SampledFrom([]Genre{anyText, logOrTable, log}).Draw(t, "genre")}
		if format := rapid.SampledFrom([]string{"", "", "%F", "%m-%d", "%F%t%H", "%m/%d/%Y", "%b %d, %Y", "%Y-%b-%d", "%d.%m", "%F %H:%M", "%FT%R", "%m/%d/%Y %I:%M %p"}).Draw(t, "format"); format != "" {
			fresh.Pattern, _ = Compile(format)
		}
		finder, chosen := fresh, make([]int, len(pieces))
		for range 60 {
			changed := rapid.IntRange(0, len(pieces)-1).Draw(t, "piece")
			chosen[changed] = rapid.IntRange(0, len(pieces[changed])-1).Draw(t, "choice")
			value := make([]byte, 0, 64)
			for i, choice := range chosen[:rapid.SampledFrom([]int{2, len(chosen), len(chosen)}).Draw(t, "pieces")] {
				value = append(value, pieces[i][choice]...)
			}
			if got, want := finder.FindWhole(value), new(fresh).FindWhole(slices.Clip(value)); got != want {
				t.Fatalf("%q as a whole gave %x, want %x", value, got, want)
			}
			if got, want := finder.FindInValue(value), new(fresh).Find(value, len(value)); got != want {
				t.Fatalf("%q gave %x, want %x", value, got, want)
			}
		}
	})
}

// The first value of each pair is remembered only if nothing after its date's bytes could matter.
func TestSecondValueIsNotTakenForTheFirst(t *testing.T) {
	for _, pair := range [][2]string{
		{"2024-03-09T1015", "2024-03-09T1015"}, {"# 2024-03-09", "# 2024-03-09"}, {"Mar 9 1:00 10:30:00", "Mar 9 1:00 11:30:00"},
		{"2024-03-09 10:30:00", "Mar 9 1:00 11:30:00"}, {"2024-03-09", "2024-03-09\x00"},
	} {
		finder := Finder{Clock: true, Genre: log}
		for _, text := range pair {
			value := append(make([]byte, 0, 64), text...)
			if got, want := finder.FindInValue(value), (&Finder{Clock: true, Genre: log}).Find(value, len(value)); got != want {
				t.Errorf("%q after %q gave %x, want %x", text, pair[0], got, want)
			}
		}
	}
}

func TestPatternIsMatchedAgainWhereMoreThanTheDayMatters(t *testing.T) {
	for _, c := range [][3]string{
		{"%Y-%d-%b", "2024-9-Mar 10:00:00", "2024-9-MarT10:00:00"}, {"%F %H", "2024-03-09 10:00:00", "2024-03-09 24:00:00"},
		{"%d.%m.%y", "9.3.2024", "9.3.2024"}, {"%H %F", "1 2024-3-9", "1 2024-3-9"},
	} {
		pattern, _ := Compile(c[0])
		finder := Finder{Pattern: pattern}
		for _, text := range c[1:] {
			value := append(make([]byte, 0, 64), text...)
			if got, want := finder.FindInValue(value), (&Finder{Pattern: pattern}).Find(value, len(value)); got != want {
				t.Errorf("%q gave %x for %q, want %x", c[0], got, text, want)
			}
		}
	}
}

func TestOpeningComesBeforeAQuotedDate(t *testing.T) {
	klog, dated := Date(0, 3, 9), Date(2024, 3, 9)
	for start, want := range map[string]Stamp{
		"I0309 10:00:00.000000": klog, "[I0309 10:00:00.000000]": klog, "\x1b[31mI0309 10:00:00\x1b[0m": klog, "I0309 10:00:00 \x1b[31mx\x1b[0m": klog,
		"1710000000.5": dated, "20240309 101500": dated, "[20240309101500]": dated,
	} {
		line, finder := []byte(start+` 10.0.0.1 - - [01/Feb/2023:09:00:00 +0000] "GET /"`), Finder{}
		if inLine, inValue := finder.Find(line, len(line)), finder.FindInValue(line); inLine != want || inValue != inLine {
			t.Errorf("%q: got %s, and %s in a value", start, describe(inLine), describe(inValue))
		}
	}
}

func TestBareEpochsEqualTheOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		finder := Finder{Clock: rapid.Bool().Draw(t, "clock")}
		seconds := rapid.Int64Range(0, 9e9).Draw(t, "seconds")
		for range 20 {
			seconds += rapid.SampledFrom([]int64{1, 61, 3599, 50_000, 2048 * 24 * 3600}).Draw(t, "step")
			value := fmt.Appendf(nil, "%010d%s", seconds, rapid.StringMatching(`(\d{3}){0,4}|\d{0,9}|\.\d{0,3}x?`).Draw(t, "fraction"))
			want := finder.Epoch(value)
			if at := rapid.IntRange(0, 60).Draw(t, "damage"); at < len(value) {
				value[at] = rapid.SampledFrom([]byte("/:. a\xb0\xff")).Draw(t, "byte")
				want = finder.Epoch(value) * Stamp(oneIf(at == 10 && value[at] == '.')) // which makes a fraction
			}
			if (len(value)-10)%3 != 0 && value[10] != '.' {
				want = 0
			}
			if got := finder.BareEpoch(value); got != want {
				t.Fatalf("%q gave %x, want %x", value, got, want)
			}
		}
	})
}
