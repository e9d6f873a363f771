package dates_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/transforms/dates"
	"github.com/beamtally/beamtally/transforms/tally"
)

func TestMain(m *testing.M) { os.Exit(beamtest.Main(m)) }

type example struct {
	params      dates.Params
	lines, want string
}

func TestCount(t *testing.T) {
	for name, c := range map[string]example{
		"mixed":           {dates.Params{}, "date|2012-3-1 A|[01/Mar/2012:10:00:00 +0000]|Jun 14 15:16:01|2044-03-01", "2012-03-01=2 06-14=1 2044-03-01=1"},
		"day first":       {dates.Params{}, "1/2/2024|1/2/2024|2024-02-01|13/2/2024", "2024-02-01=3 2024-02-13=1"},
		"month first":     {dates.Params{}, "1/2/2024|2/1/2024|2/13/2024", "2024-01-02=1 2024-02-01=1 2024-02-13=1"},
		"two spellings":   {dates.Params{}, "1/2/2024|1.2.2024|2/13/2024|13.2.2024|1/2/2024|1.2.2024", "2024-01-02=2 2024-02-01=2 2024-02-13=2"},
		"short years":     {dates.Params{}, "1/2/24|13/2/24|13/2/99|1/2/24", "2024-02-01=2 2024-02-13=1 1999-02-13=1"},
		"no evidence":     {dates.Params{By: dates.Hour}, "2/13/2024|1/2/2024 10:00|13/2/2024 11:00", "2024-02-01T10=1 2024-02-13T11=1"},
		"format":          {dates.Params{Format: "%m/%d/%Y"}, "1/2/2024|2024-05-05", "2024-01-02=1"},
		"new year":        {dates.Params{Year: 2023}, "Nov 30 15:16:01|Dec 31 00:00:00|Jan  2 00:00:00", "2023-11-30=1 2023-12-31=1 2024-01-02=1"},
		"one year":        {dates.Params{Year: 2023}, "Mar 30 15:16:01|Nov 30 00:00:00", "2023-03-30=1 2023-11-30=1"},
		"year":            {dates.Params{Year: 2023}, "Jun 14 15:16:01|Feb 29 00:00:00|2020-06-14", "2023-06-14=1 2024-02-29=1 2020-06-14=1"},
		"field":           {dates.Params{Field: 2, By: dates.Hour}, "2020-01-01 Jun 14 15:16:01|x y 2020-01-01 10:00|x", "06-14T15=1"},
		"csv":             {dates.Params{Field: 2, Delimiter: ","}, `2020-01-01,"March 9, 2024"|2020-01-01,,2021-01-01`, "2024-03-09=1"},
		"weeks":           {dates.Params{By: dates.Week, Fill: true}, "2020-12-27|2021-01-03|2021-01-11", "2020-W52=1 2020-W53=1 2021-W01=0 2021-W02=1"},
		"months":          {dates.Params{By: dates.Month, Fill: true}, "2023-11-30|2024-01-31|2024-01-01", "2023-11=1 2023-12=0 2024-01=2"},
		"years":           {dates.Params{By: dates.Year, Top: 1}, "2023-11-30|2024-01-31|2024-01-01", "2024=2"},
		"minutes":         {dates.Params{By: dates.Minute, Fill: true}, "2024-03-09 23:59|2024-03-10T00:01:30+09:00|2024-03-11", "2024-03-09T23:59=1 2024-03-10T00:00=0 2024-03-10T00:01=1"},
		"yearless":        {dates.Params{Fill: true}, "Feb 27 01:00:00|Mar  1 01:00:00", "02-27=1 02-28=0 03-01=1"},
		"yearless values": {dates.Params{Distinct: "4", By: dates.Month}, "Feb 27 01:00:00 a|Feb 27 01:00:00 b|Feb 27 01:00:00 b|Feb 28 01:00:00 a|Mar  1 01:00:00 a", "02=2 03=1"},
		"zone":            {dates.Params{Zone: "Asia/Tokyo"}, "2024-03-09 15:00|2024-03-09T23:00+09:00|2024-03-09|2024-03-09 10:00:00 EST", "2024-03-09=2 2024-03-10=2"},
		"input zone": {
			dates.Params{Zone: "UTC", InputZone: "America/Chicago", By: dates.Hour},
			"2024-03-09 12:00|2024-03-10 12:00|2024-03-09 12:00:00 CST", "2024-03-09T18=2 2024-03-10T17=1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			beamtest.Run(t, "", func(s beam.Scope) {
				beamtest.Inputs(t, s, strings.Split(c.lines, "|"), func(input beam.PCollection) {
					beamtest.EqualCounts(s, dates.Count(s, input, c.params), c.want)
				})
			})
		})
	}
}

// Parquet gives its times only as finely as they are needed. The file has 2024-02-29T12:34:56 and 1969-12-31T23:59:59.
func TestTimesOfParquet(t *testing.T) {
	input, err := textfile.List(t.Context(), textfile.Params{Paths: []string{"../../io/record/parquet/testdata/duckdb.parquet"}})
	testenv.Must(t, err)
	for want, params := range map[string]dates.Params{
		"2024-02-29=1 1969-12-31=1":             {},
		"2024-02-29T12=1 1969-12-31T23=1":       {By: dates.Hour},
		"2024-02-29T12:34=1 1969-12-31T23:59=1": {By: dates.Minute},
		"2024-02-29T12=1":                       {By: dates.Hour, Since: "2024-02-29T12:30"},
		"2024-02-29T12=1 1969-12-31T23=1 ":      {By: dates.Hour, Zone: "Africa/Monrovia"}, // which was 0:44:30 behind
		"2024-02-29T18=1 1970-01-01T05=1":       {By: dates.Hour, Zone: "Asia/Kolkata"},
	} {
		params.FieldName = "ms"
		beamtest.Run(t, "", func(s beam.Scope) { beamtest.EqualCounts(s, dates.Count(s, textfile.Splits(s, input), params), want) })
	}
}

func TestNeverGuesses(t *testing.T) {
	for _, c := range []example{
		{dates.Params{}, "1/2/2024|2024-05-13", "whether the day or the month comes first"},
		{dates.Params{}, "13/2/2024|2/13/2024", "contradict"},
		{dates.Params{}, "13/2/2024" + strings.Repeat("|2024-01-01", 10) + "|2/13/2024", "contradict"},
		{dates.Params{}, "one|two", "no line has a date"},
		{dates.Params{By: dates.Hour}, "2024-03-09", "with a time of day"},
		{dates.Params{By: dates.Week}, "Jun 14 15:16:01", "dates.Params.Year"},
		{dates.Params{Zone: "UTC"}, "2024-03-09 12:00:00 CST", "dates.Params.InputZone"},
		{dates.Params{By: dates.Minute, Fill: true}, "2000-01-01 00:00|2024-01-01 00:00", "limit"},
		{dates.Params{Zone: "UTC", Format: "%F"}, "2024-03-09T23:00-05:00", "no time of day"},
		{dates.Params{Zone: "Mars/Olympus"}, "2024-03-09", "unknown time zone"},
	} {
		beamtest.Run(t, c.want, func(s beam.Scope) { dates.Count(s, beamtest.Splits(t, s, strings.Split(c.lines, "|")), c.params) })
	}
}

// So many values are piled. The JSON has a field whose name must be checked, and the groups outnumber the slots that count them.
func TestDistinctValuesOfManyGroups(t *testing.T) {
	const groups, users = 5000, 30
	name := func(group int) string { return fmt.Sprint("g", group, strings.Repeat("-", group/4990*200)) }
	var lines, want []string
	for i := range groups * users * 3 / 2 {
		lines = append(lines, fmt.Sprintf(`{"made":"2024-03-12","group":"%s","user":"%d"}`, name(i%groups), i/groups%users))
	}
	for group := range groups {
		want = append(want, fmt.Sprintf("%s=%d", append(tally.AppendColumn(nil, []byte("2024-03-12")), name(group)...), users))
	}
	file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "in.jsonl"), strings.Join(lines, "\n"))
	input, err := textfile.List(t.Context(), textfile.Params{Paths: []string{file}})
	testenv.Must(t, err)
	params := dates.Params{Group: "group", Distinct: "user", Tally: tally.Params{Goroutines: 1}}
	beamtest.Run(t, "", func(s beam.Scope) {
		passert.EqualsList(s, beamtest.Describe(s, dates.Count(s, textfile.Splits(s, input), params)), want)
	})
}

// So many values are settled on several cores, unless a date needs the others to be read.
func TestDistinctValuesOfManyDays(t *testing.T) {
	var lines []string
	for i := range 90_000 {
		lines = append(lines, fmt.Sprintf("2024-03-%d user%d", 12+i%3, i%60_000))
	}
	for extra, want := range map[string]string{
		"2024-03-12 new":   "2024-03-12=20001 2024-03-13=20000 2024-03-14=20000",
		"14/3/2024 user29": "2024-03-12=20000 2024-03-13=20000 2024-03-14=20000",
		"14/3/2024 new":    "2024-03-12=20000 2024-03-13=20000 2024-03-14=20001",
	} {
		beamtest.Run(t, "", func(s beam.Scope) {
			params := dates.Params{Distinct: "2", Tally: tally.Params{Goroutines: 4}}
			beamtest.EqualCounts(s, dates.Count(s, beam.CreateList(s, append(lines[:len(lines):len(lines)], extra)), params), want)
		})
	}
}

// The order is known only after the first batches. The values of those come again, on all cores, once it is.
func TestDistinctValuesBeforeAndAfterTheOrderIsKnown(t *testing.T) {
	var lines []string
	for _, day := range []string{"2/3/2024", "4/3/2024", "13/3/2024", "1/3/2024", "2/3/2024", "3/3/2024", "4/3/2024"} {
		for user := range 20_000 {
			lines = append(lines, fmt.Sprint(day, " user", user))
		}
	}
	beamtest.Run(t, "", func(s beam.Scope) {
		counts := dates.Count(s, beam.CreateList(s, lines), dates.Params{Distinct: "2", Tally: tally.Params{Goroutines: 2}})
		beamtest.EqualCounts(s, counts, "2024-03-01=20000 2024-03-02=20000 2024-03-03=20000 2024-03-04=20000 2024-03-13=20000")
	})
}

// Times in no order pass by the recent stamps, but not those that need review.
func TestScatteredTimesAreReviewed(t *testing.T) {
	var lines, want []string
	for i := range 100 {
		lines, want = append(lines, fmt.Sprintf("2024-03-09 %02d:%02d:00", i%24, i/24)), append(want, fmt.Sprintf("2024-03-09T%02d:%02d=1", i%24, i/24))
	}
	for extra, key := range map[string]string{
		"3/13/2024 10:00\n4/1/2024 10:00": "2024-03-13T10:00=1 2024-04-01T10:00=1", "2024-05-06": "", "Jun 14 15:16:01": "2023-06-14T15:16=1",
	} {
		beamtest.Run(t, "", func(s beam.Scope) {
			input := beam.CreateList(s, slices.Concat(lines, strings.Split(extra, "\n")))
			beamtest.EqualCounts(s, dates.Count(s, input, dates.Params{By: dates.Minute, Year: 2023}), strings.Join(want, " ")+" "+key)
		})
	}
	beamtest.Run(t, "", func(s beam.Scope) { // the second field is the time, so no two are the same
		counts := dates.Count(s, beam.CreateList(s, slices.Concat(lines, lines)), dates.Params{Zone: "UTC", Distinct: "2"})
		beamtest.EqualCounts(s, counts, "2024-03-09=100")
	})
}
