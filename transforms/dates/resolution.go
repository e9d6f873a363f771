package dates

import (
	"strings"
	"time"

	"github.com/beamtally/beamtally/io/record"
)

// resolution returns how far a timestamp may be rounded down, and still be counted alike.
func (p Params) resolution() record.Resolution {
	switch {
	case p.By == Minute || strings.Contains(p.Since+p.Until, "T"): // as in 2024-03-09T10:30
		return record.Resolution{Step: time.Minute}
	case p.Zone != "":
		return resolutionIn(p.Zone, p.InputZone)
	case p.By == Hour:
		return record.Resolution{Step: time.Hour}
	}
	return record.Resolution{Step: minutesPerDay * time.Minute}
}

// resolutionIn returns the longest step that some zones have long kept to.
func resolutionIn(names ...string) record.Resolution {
	const longAgo = 2015
	for _, step := range []time.Duration{time.Hour, 30 * time.Minute, 15 * time.Minute} {
		since := time.Date(1900, time.January, 1, 0, 0, 0, 0, time.UTC)
		for _, name := range names {
			zone, err := loadZone(name)
			if err != nil {
				return record.Resolution{Step: time.Minute} // and the job fails
			}
			since = keptToSince(zone, step, since)
		}
		// A timestamp without a zone may be up to a day from its instant.
		if since.Year() < longAgo {
			return record.Resolution{Step: step, Since: since.UTC().AddDate(0, 0, 2).Truncate(time.Hour)}
		}
	}
	return record.Resolution{Step: time.Minute}
}

// keptToSince returns from when on all of a zone's offsets, and the times at which those change, are multiples of a step.
// That is no earlier than least.
func keptToSince(zone *time.Location, step time.Duration, least time.Time) time.Time {
	seconds := int64(step / time.Second)
	// From that year on, a zone only repeats its last rule.
	for end := time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC); end.After(least); {
		within := end.Add(-time.Second).In(zone)
		start, _ := within.ZoneBounds()
		_, offset := within.Zone()
		if _, next := end.In(zone).Zone(); int64(offset)%seconds != 0 || next != offset && end.Unix()%seconds != 0 {
			return end
		}
		end = start
	}
	return least
}
