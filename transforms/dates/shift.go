package dates

import (
	"time"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
)

// A shift is what conversion does to all times of one day in one zone. Looking each up would take longer
// than to read it.
type shift struct {
	// from is the day's first minute, and to what that becomes. to is 0 near a change of the clocks.
	from, to datetext.Stamp
	nextDay  datetext.Stamp
}

const minutesPerDay = 24 * 60

// convert returns a time as it is in the zone that was asked for.
func (r *rules) convert(stamp datetext.Stamp) (datetext.Stamp, error) {
	const slots = 1 << 11
	if r.shifts == nil {
		r.shifts = make([]shift, slots)
	}
	midnight := stamp.Truncate(datetext.Days)
	s := &r.shifts[(uint64(midnight>>datetext.Days)+uint64(stamp.Zone()))%slots]
	if s.from != midnight {
		*s = r.shiftOf(midnight)
	}
	if s.to != 0 {
		day, minute := s.to.Truncate(datetext.Days), (s.to.Hour()+stamp.Hour())*60+s.to.Minute()+stamp.Minute()
		if minute >= minutesPerDay {
			day, minute = s.nextDay, minute-minutesPerDay
		}
		return day.At(minute/60, minute%60), nil
	}
	when, ok := stamp.Instant(r.inputZone)
	if !ok {
		return 0, fault.Input("several time zones are called %s\nName the one that is meant with dates.Params.InputZone", stamp.Zone().Name())
	}
	return datetext.FromTime(when.In(r.zone)), nil
}

func (r *rules) shiftOf(midnight datetext.Stamp) shift {
	when, ok := midnight.Instant(r.inputZone)
	// What a name means depends on the time, and a year beyond these may not survive the conversion.
	if !ok || midnight.Zone().IsName() || midnight.Year() < 2 || midnight.Year() > 9998 || changesAround(when.In(r.inputZone)) || changesAround(when.In(r.zone)) {
		return shift{from: midnight}
	}
	to := datetext.FromTime(when.In(r.zone))
	return shift{midnight, to, Day.Next(Day.Start(to))}
}

func changesAround(when time.Time) bool {
	const margin = 2 * minutesPerDay * time.Minute
	start, end := when.ZoneBounds()
	return !start.IsZero() && when.Sub(start) < margin || !end.IsZero() && end.Sub(when) < margin
}
