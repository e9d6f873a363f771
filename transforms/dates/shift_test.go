package dates

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/text/datetext"
)

// Lord Howe changes by half an hour, Apia once skipped a day, and Monrovia had an offset with seconds.
func TestShiftOfADayEqualsEachConversion(t *testing.T) {
	zones := rapid.SampledFrom([]string{"UTC", "Europe/Berlin", "America/Chicago", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Monrovia", "Asia/Kathmandu"})
	rapid.Check(t, func(t *rapid.T) {
		r, err := Params{Zone: zones.Draw(t, "zone"), InputZone: zones.Draw(t, "input")}.compile()
		testenv.Must(t, err)
		year := rapid.SampledFrom([]int{1971, 2011, 2024, 2100}).Draw(t, "year")
		suffix := rapid.SampledFrom([]string{"", "", "Z", "-11:30", " BST", " MSK", " Europe/Paris"}).Draw(t, "suffix")
		for when := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC); when.Year() == year; when = when.Add(431 * time.Minute) {
			text := when.Format(time.DateTime) + suffix
			stamp := r.finder.Find([]byte(text), 1)
			instant, ok := stamp.Instant(r.inputZone)
			got, err := r.convert(stamp)
			if want := datetext.FromTime(instant.In(r.zone)); ok != (err == nil) || ok && got != want {
				t.Fatalf("%s: got %s, %v; want %s", text, Minute.AppendKey(nil, got), err, Minute.AppendKey(nil, want))
			}
		}
	})
}
