package datetext

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/io/record/scan"

	_ "github.com/beamtally/beamtally/internal/dev/testenv"
)

func describe(s Stamp) string {
	if s == 0 {
		return ""
	}
	order := ""
	if s.NeedsOrder() {
		switch dayFirst, monthFirst := s.Read(DayFirst), s.Read(MonthFirst); {
		case monthFirst == 0:
			s, order = dayFirst, " day-first"
		case dayFirst == 0:
			s, order = monthFirst, " month-first"
		default:
			s, order = dayFirst, " either"
		}
	}
	text := string(Day.AppendKey(nil, s))
	if s.HasTime() {
		text += fmt.Sprintf(" %02d:%02d", s.Hour(), s.Minute())
	}
	if when, ok := s.Instant(time.UTC); !ok {
		text += " " + s.Zone().Name()
	} else if s.Zone() != NoZone {
		text += fmt.Sprintf(" %+.0f", s.Time(time.UTC).Sub(when).Minutes())
	}
	return text + order
}

var spellings = map[string]string{
	"2012-3-1 A": "2012-03-01", "x 2024/03/09.": "2024-03-09", "2024.3.9 x": "2024-03-09", "app_2024-03-09.log": "2024-03-09",
	"12:2024-03-09": "2024-03-09", "0001-01-01": "0001-01-01", "2024-02-30 2024-02-29": "2024-02-29", "GET /2024/03/09/post": "2024-03-09",
	"2024-03-09T10:05:59.123Z": "2024-03-09 10:05 +0", "2024-03-09 23:05:00,5-05:30 x": "2024-03-09 23:05 -330",
	"2024-03-09 10:00-11:00": "2024-03-09 10:00", "2024-03-09T10:00-05": "2024-03-09 10:00 -300", "2024-03-09 10:00:00 -12 degrees": "2024-03-09 10:00",
	"20240309T101500Z": "2024-03-09 10:15 +0", `"2024-03-09","7:05 PM"`: "2024-03-09 19:05", "2024-03-09 25:00": "2024-03-09",
	"2024-03-09 10:00:00 CST": "2024-03-09 10:00 CST", "2024-03-09 10:00:00 INFO": "2024-03-09 10:00", "2024-03-09 1:00 GMT+1": "2024-03-09 01:00 +60",
	"2024年3月9日 10时5分": "2024-03-09 10:05", "于 2024 年 3 月 9 日": "2024-03-09", "2024년 3월 9일": "2024-03-09", "2024-Mar-09": "2024-03-09",
	`10.20.30.40 - - [09/Mar/2024:10:00:00 +0100] "GET /2020/01/01"`: "2024-03-09 10:00 +60",
	"Date: Sat, 9 Mar 2024 10:00:00 EST":                             "2024-03-09 10:00 -300", "09-MAR-2024": "2024-03-09", "09mar2024": "2024-03-09",
	"on March 9, 2024 at 12:30 a.m.": "2024-03-09 00:30", "Sept. 3rd 2024": "2024-09-03", "the 1st of May, 2024": "2024-05-01", "9. March 2024": "2024-03-09",
	"Sat Mar  9 10:00:00 2024": "2024-03-09 10:00", "Sat Mar 09 10:00:00 UTC 2024": "2024-03-09 10:00 +0", "Sat Mar 9 10:00:00 2024 +0100": "2024-03-09 10:00 +60",
	"Sat Mar  9 10:00:00 ChST 2024": "2024-03-09 10:00 +600", "Sat Mar  9 03:00:00 +08 2024": "2024-03-09 03:00 +480",
	"2024-03-09 03:00:00 BRT": "2024-03-09 03:00 -180", "app-2024.03.09.log": "2024-03-09",
	"Jun 14 15:16:01 host 2005": "06-14 15:16", "<34>Feb 29 01:02:03 h": "02-29 01:02",
	"Jun 14 15:16:01 2024-01-01": "06-14 15:16", "14 Jun 15:16:01.123 *": "06-14 15:16",
	"\x1b[1;32mJun 14 15:16:01": "06-14 15:16", "\x1b[32m9.3.2024": "2024-03-09 either", "Jun\u00a014\u00a015:16:01": "06-14 15:16",
	"9\u00a0March\u00a02024\u00a01:00\u202fPM": "2024-03-09 13:00",
	"13/3/2024": "2024-03-13 day-first", "3-13-2024 1:00 pm": "2024-03-13 13:00 month-first", "9.3.2024": "2024-03-09 either", "3/3/2024": "2024-03-03",

	"": "", "date,count": "", "2024": "", "March 2024": "", "2023-02-29": "", "1900-02-29": "", "2024-13-01": "", "2024-03/09": "", "2024-03-091": "",
	"12024-03-09": "", "31/4/2024": "", "13/13/2024": "", "x 3/9/24": "", "Marching 9, 2024": "", "9 Mar 24 10:00": "", "Feb 30 10:00:00": "",
	"v2024.3.9": "", "2024.3.9.1": "", "1.2024.3.9": "", "10.1.2.2024": "", "1.2.2024.5": "", "version 2024.3.9": "", "2024.3.9-rc1": "",
	"192.168.1.1:2024": "", "part 1234-5-6": "", "1-2-3-2024": "", "10:00:00": "", "2024 May 10:30": "",
	"certifi==2024.2.2": "", "certifi-2024.2.2.tar.gz": "", "ver 2024.3.1": "", "v 1.2.2024": "",
	"a11dec2024": "", "11dec2024f": "", "1dec2024-aaaa": "", "aaaa-dec1-2024-bbbb": "",
}

func TestFind(t *testing.T) {
	for line, want := range spellings {
		for _, text := range [][]byte{[]byte(line), slices.Grow([]byte(line), 64)} {
			got := (&Finder{Clock: true}).Find(text, len(text))
			if describe(got) != want {
				t.Errorf("%q: got %q, want %q", line, describe(got), want)
			}
			checkWithoutClock(t, text, got)
		}
	}
}

func day(s Stamp) Stamp { return s.Truncate(Days) & (1<<zoneShift - 1) &^ hasTime }

func checkWithoutClock(t *testing.T, line []byte, with Stamp) {
	without := (&Finder{}).Find(line, len(line))
	if day(without) != day(with) {
		t.Errorf("%q is %q with a clock, and %q without", line, describe(with), describe(without))
	}
}

// joined returns lines as one text, with nothing between them.
func joined(lines []string) (text []byte, spans []scan.Span) {
	for _, line := range lines {
		spans = append(spans, scan.Span{Start: uint32(len(text)), End: uint32(len(text) + len(line))})
		text = append(text, line...)
	}
	return slices.Grow(text, 2*shortestDate), spans
}

func TestMemoEqualsFinder(t *testing.T) {
	testMemo(t, nil, `(2024|0001|20-4|[12][09]\d\d)[-/.][01]?[0-2][-/.][0-3]?[09]?[0-1 ./T-]{0,2}`)
	for pattern, spellings := range map[string]string{
		"%d/%m/%Y": `[0-3]?[19][/.] ?[01]?[0-2]/(2024|0001|20-4|202)[0-1 ./T-]{0,2}`,
		"%y%m%d":   `2[34][01][0-2][0-3]?[19][0-1 ./T-]{0,4}`,
		"%Y-%m-%d": `2024-[01]?[0-2]- ?[0-3]?[19][0-1 ./T-]{0,2}`,
	} {
		compiled, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		testMemo(t, compiled, spellings)
	}
}

func testMemo(t *testing.T, pattern *Pattern, spellings string) {
	memo, remembered := Memo{Pattern: pattern}, 0
	rapid.Check(t, func(t *rapid.T) {
		text, lines := joined(rapid.SliceOfN(rapid.StringMatching(spellings), 300, 300).Draw(t, "lines"))
		got, want := map[Stamp]int64{}, map[Stamp]int64{}
		spill := func(stamp Stamp, count int64) { got[stamp] += count }
		others := memo.Count(text, lines, nil, spill)
		for i, line := range lines {
			if slices.Contains(others, int32(i)) {
				continue
			}
			stamp := (&Finder{Pattern: pattern}).Find(line.In(text), len(text))
			want[stamp], remembered = want[stamp]+1, remembered+1
			if leading := memo.Leading(line.In(text), spill); leading != stamp {
				t.Fatalf("%q: got %q, want %q", line.In(text), describe(leading), describe(stamp))
			}
		}
		memo.Flush(spill)
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
	if remembered == 0 {
		t.Error("the memo never answered")
	}
}

func TestFindEachEqualsFind(t *testing.T) {
	kinds := []string{"", "no digit", "1 digit", "Mar  9 10:00:00 web a", "Mar  9 10:00:59 web b", "Mar  9 10:00:00 2024", "Mar  9 10:00:00 pm", "on 2024-03-09"}
	rapid.Check(t, func(t *rapid.T) {
		text, lines := joined(rapid.SliceOf(rapid.SampledFrom(kinds)).Draw(t, "lines"))
		if rapid.Bool().Draw(t, "shuffled") {
			lines = rapid.Permutation(lines).Draw(t, "order")
		}
		clock := rapid.Bool().Draw(t, "clock")
		got := slices.Repeat([]Stamp{1}, len(lines))
		(&Finder{Clock: clock}).FindEach(text, lines, got)
		for i, line := range lines {
			if want := (&Finder{Clock: clock}).Find(line.In(text), len(text)); got[i] != want {
				t.Fatalf("%q: got %q, want %q", line.In(text), describe(got[i]), describe(want))
			}
		}
	})
}

// A finder that has seen a date must read it like a new one does, whatever now
// stands around it.
func TestEarlierLinesDoNotMatter(t *testing.T) {
	dates := []string{"09/Mar/2024", "9 Mar 2024", "Mar 9, 2024", "09mar2024", "9/3/2024", "9-3-2024", "9.3.2024", "Mar  9 10:00", "9 Mar 10:00:00", "Feb 29 1:00", "Jun 14 15:16:",
		"mar 9 2024", "9mar2024", "may 14 10:00"}
	around := []string{"", " ", "[", ":", ".", "-", "/", "1", "12 ", "1/", "1-", "v ", "==", "x", "T1", "m", "\x1b[1m", "\u00a0", " of ", "-03-09", " 2023",
		"\x1b", "\x1b[0", ";", "01 host", "01 pm", "01 UTC 2023", "1 host", "012 host", "xy host", "01.5 host", "01 am."}
	contexts := func(yield func(string, string) bool) {
		for _, before := range around {
			for _, after := range around {
				if !yield(before, after) {
					return
				}
			}
		}
	}
	repeated, fresh, random := 0, Finder{Clock: true}, rand.New(rand.NewPCG(1, 2))
	for _, date := range dates {
		for before, after := range contexts {
			used := fresh
			used.Find([]byte(before+date+after), math.MaxInt)
			used.leads = nil // which are remembered by their whole text
			if reflect.DeepEqual(used, fresh) {
				continue
			}
			repeated++
			for before2, after2 := range contexts {
				// Lines are most easily confused if they agree on one side.
				if before2 != before && after2 != after && random.IntN(10) > 0 {
					continue
				}
				for _, line := range []string{before2 + date + after2, before2 + before + date + after + after2} {
					// What lies beyond the line must not count.
					text, again := []byte(line + after + strings.Repeat(" ", recentSize))[:len(line)], used
					if got, want := again.Find(text, len(text)), new(fresh).Find(text, len(text)); got != want {
						t.Fatalf("%q after %q: got %q, want %q", line, before+date+after, describe(got), describe(want))
					}
				}
			}
		}
	}
	if repeated == 0 {
		t.Error("no date was remembered")
	}
}

func TestEveryDayInEveryLayout(t *testing.T) {
	layouts := []string{time.RFC3339, time.RFC1123Z, time.ANSIC, time.UnixDate, "2006/1/2 15:04", "January 2, 2006 3:04 PM", "02/Jan/2006:15:04:05"}
	rapid.Check(t, func(t *rapid.T) {
		when := time.Unix(rapid.Int64Range(0, 4e9).Draw(t, "seconds"), 0).UTC()
		for _, layout := range layouts {
			line := rapid.SampledFrom([]string{"", "id=12345 ", "10.0.0.1:8080 ["}).Draw(t, "before") + when.Format(layout) + " 1999-01-01"
			if got := (&Finder{Clock: true}).Find([]byte(line), len(line)); !got.Time(time.UTC).Equal(when.Truncate(time.Minute)) {
				t.Fatalf("%q: got %q", line, describe(got))
			}
		}
		for _, period := range []Period{Minute, Hour, Day, Week, Month, Year} {
			start := period.Start(FromTime(when))
			key := string(period.AppendKey(nil, start))
			if gotPeriod, got := ParseKey(key); gotPeriod != period || got != start || period.Between(period.Previous(start), period.Next(start)) != 2 {
				t.Fatalf("%s: got %s %q", key, gotPeriod, describe(got))
			}
		}
	})
}

func TestPatterns(t *testing.T) {
	for _, c := range [][3]string{
		{"%y%m%d", "id 1234567 081109 203615", "2008-11-09"}, {"%y%m%d %H%M%S", "691109 203615", "1969-11-09 20:36"},
		{"%d/%m/%y", "x 9/3/24", "2024-03-09"}, {"%d/%m/%y", "09/03/2024", ""}, {"%m/%d/%Y", "13/01/2024 1/2/2024", "2024-01-02"},
		{"%s", "pid 42 at 1709978400.5", "2024-03-09 10:00 +0"}, {"%s", "1709978400123", "2024-03-09 10:00 +0"}, {"%s", "status 404", ""},
		{"%s", "86400", "1970-01-02 00:00 +0"}, {"t=%s", "x t=0 y", "1970-01-01 00:00 +0"}, {"%Y-%j", "2024-060", "2024-02-29"}, {"%Y-%j", "2023-366", ""},
		{"%a %b %e %I:%M %p %z", "Sat MARCH  9 12:05 am +0100", "03-09 00:05 +60"}, {"[%F %T.%f] 100%%", "[2024-03-09 10:00:00.5] 100%", "2024-03-09 10:00"},
		{"%FT%H:%M", "2024-03-09T01:00:00.5+0900", "2024-03-09 01:00 +540"},
		{"%d1%m", "on 09103", "03-09"}, {"%d/%m", "a /9/3", "03-09"}, {"%e/%m", "/ 9/3", "03-09"},
		{"%s", "a1709978400 12345678 1234567890123456789012345 999999999", "2001-09-09 01:46 +0"}, {"%s", "11709978400", ""},
		{"%-d.%-m.", "am 9.3. um", "03-09"}, {"%Y年%m月%d日", "2024年3月9日", "2024-03-09"},
	} {
		pattern, err := Compile(c[0])
		if err != nil {
			t.Fatal(c[0], err)
		}
		if got := describe((&Finder{Pattern: pattern, Clock: true}).Find([]byte(c[1]), len(c[1]))); got != c[2] {
			t.Errorf("%s in %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
	for _, pattern := range []string{"", "yyyy-MM-dd", "%Y-%m", "%F%", "%F %Q", "%F %I"} {
		if _, err := Compile(pattern); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

func FuzzFind(f *testing.F) {
	for line := range spellings {
		f.Add(line, "%d %b %y%z")
	}
	f.Fuzz(func(t *testing.T, line, format string) {
		found := (&Finder{Clock: true}).Find([]byte(line), len(line))
		checkWithoutClock(t, []byte(line), found)
		stamps := []Stamp{found}
		if pattern, err := Compile(format); err == nil {
			stamps = append(stamps, (&Finder{Pattern: pattern, Clock: true}).Find([]byte(line), len(line)))
		}
		for _, s := range stamps {
			s = s.Only()
			if when := s.Time(time.UTC); s != 0 && (when.Day() != s.Day() || when.Hour() != s.Hour() || when.Minute() != s.Minute()) {
				t.Errorf("%q gives %q, which does not exist", line, describe(s))
			}
		}
		if period, start := ParseKey(line); start.Year() != 0 && !strings.EqualFold(string(period.AppendKey(nil, start)), line) {
			t.Errorf("%q is taken for %s", line, period.AppendKey(nil, start))
		}
	})
}

// A conversion to another zone can lead there.
func TestKeyAfterTheYear9999(t *testing.T) {
	if got := Hour.AppendKey([]byte("x"), Date(10000, 1, 2).At(3, 0)); string(got) != "x10000-01-02T03" {
		t.Errorf("got %q", got)
	}
}
