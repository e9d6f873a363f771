package dates

import (
	"testing"
	"time"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/text/datetext"
)

// Kathmandu is 5:45 ahead, Caracas was 4:30 behind until 2016, and St. John's changed its clocks at 00:01 until 2011.
func TestRoundingLeavesATimeInItsHour(t *testing.T) {
	steps := map[string]time.Duration{
		"UTC": time.Hour, "Europe/Berlin": time.Hour, "Africa/Monrovia": time.Hour, "Asia/Kolkata": 30 * time.Minute, "America/Caracas": 30 * time.Minute,
		"America/St_Johns": 30 * time.Minute, "Australia/Lord_Howe": 30 * time.Minute, "Asia/Kathmandu": 15 * time.Minute,
	}
	for zone, step := range steps {
		for _, params := range []Params{{By: Hour, Zone: zone}, {By: Hour, Zone: "UTC", InputZone: zone}} {
			r, err := params.compile()
			testenv.Must(t, err)
			resolution := params.resolution()
			if resolution.Step != step {
				t.Errorf("%s: the step is %v, want %v", zone, resolution.Step, step)
			}
			for when := resolution.Since; when.Before(resolution.Since.AddDate(1, 0, 0)); when = when.Add(step) {
				first, _ := r.periodOf(datetext.FromTime(when))
				if last, _ := r.periodOf(datetext.FromTime(when.Add(step - time.Second))); first != last {
					t.Fatalf("%+v: the step from %v on reaches from %s to %s", params, when, Hour.AppendKey(nil, first), Hour.AppendKey(nil, last))
				}
			}
		}
	}
}

func TestChangesAtOddMinutesAreLeftOut(t *testing.T) {
	if since := resolutionIn("America/St_Johns").Since; since.Year() != 2011 {
		t.Errorf("times are rounded from %v on", since)
	}
}
