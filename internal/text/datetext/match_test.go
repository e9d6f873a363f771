package datetext

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestPatternsReadWhatPackageTimeWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for format, layout := range map[string]string{
		"%m/%d/%Y %I:%M %p": "1/2/2006 3:04 PM", "%d-%b-%y %I.%M.%S %p": "02-Jan-06 03.04.05 pm", "%p %I:%M %F": "PM 03:04 2006-01-02",
		"%d/%b/%Y:%T": "02/Jan/2006:15:04:05", "%a %B %e %R %Y": "Mon January _2 15:04 2006", "%Y%m%d%H%M": "200601021504",
		"%Y.%j %R": "2006.002 15:04", "[%FT%T]": "[2006-01-02T15:04:05]", "%d.%m.%Y %H:%M": "02.01.2006 15:04",
	} {
		pattern, err := Compile(format)
		if err != nil {
			t.Fatal(err)
		}
		for _, clock := range []bool{false, true} {
			finder, when := Finder{Pattern: pattern, Clock: clock}, time.Date(2023, time.December, 1, 0, 0, 0, 0, time.UTC)
			for range 2000 {
				when = when.Add(time.Duration(random.IntN(1200)-500) * time.Minute)
				want := FromTime(when)
				if !clock {
					want &= dayBits
				}
				value := when.AppendFormat(make([]byte, 0, 64), layout)
				line := append(when.AppendFormat([]byte("1.2 a/b 12/ - "), layout), " and so on, and so on"...)
				if inValue, inLine := finder.FindInValue(value), finder.Find(line, len(line)); inValue != want || inLine != want {
					t.Fatalf("%q in %q: got %s, and %s in a line", format, value, describe(inValue), describe(inLine))
				}
			}
		}
	}
}
