package datetext

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/beamtally/beamtally/io/record/scan"
)

// Lines repeat their neighbours but for a few damaged bytes, which is when memory could mislead.
func TestRequestsEqualOtherLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for _, clock := range []bool{false, true} {
		var all []byte
		var lines []scan.Span
		for i := range 100_000 {
			line := fmt.Appendf(nil, `%s - - [%02d/%s/2024:%02d:%02d:07 %s] "GET /2023-01-02 HTTP/1.1"`,
				oneOf("1.2.3.4", "10.20.30.40", "255.255.255.255", "255.255.255.2555", "1.2.2020", "111.222.1.2.2020", "::1", "1710000000.5", ""),
				28+i/7%4, []string{"Feb", "mar", "Xyz"}[i/50%3], random.IntN(25), random.IntN(62), []string{"+0000", "-0730", "+9900", "CEST ", "+01:00"}[i/11%5])
			for random.IntN(3) == 0 {
				line[random.IntN(min(len(line), 50))] = oneOf("0", "9", " ", ":", "/", "-", ".", "a", "]", "\x1b", "\xb0")[0]
			}
			lines = append(lines, scan.Span{Start: uint32(len(all)), End: uint32(len(all) + len(line))})
			all = append(all, line...)
		}
		finder, stamps, quick := Finder{Clock: clock}, make([]Stamp, len(lines)), 0
		finder.FindEach(all, lines, stamps)
		for i, line := range lines {
			if want := (&Finder{Clock: clock}).Find(line.In(all), len(all)); stamps[i] != want {
				t.Fatalf("%q: got %q, want %q", line.In(all), describe(stamps[i]), describe(want))
			}
			quick += finder.findInRequests(all, lines[i:i+1], stamps[i:])
		}
		if quick < len(lines)/20 {
			t.Errorf("only %d lines were read as requests", quick)
		}
	}
}

func TestRequestAfterADateIsNotTaken(t *testing.T) {
	for _, start := range []string{"--------9/3/2020- - [", "20/03/09 1:00["} {
		line := []byte(start + `09/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200`)
		if new(Finder).findInRequests(line, []scan.Span{{End: uint32(len(line))}}, make([]Stamp, 1)) != 0 {
			t.Errorf("%s was taken", line)
		}
	}
}
