package dates

import (
	"cmp"
	"encoding/binary"
	"errors"
	"time"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

// The keys of the first pass are one of these tags and eight bytes: the start of a
// period, or the position of a rejected line, which then follows. A date that can
// be read both ways is counted under both. The first three are evidence, with the date
// as it was written, and sort before the rest.
const (
	tagOnlyDayFirst   = '1'
	tagOnlyMonthFirst = '2'
	tagAmbiguous      = '3'
	tagCertain        = 'C'
	tagDayFirst       = 'D'
	tagMonthFirst     = 'M'
	tagRejected       = 'R'
)

// The notes of the lines that are not counted.
const (
	WithoutDate = "without a date"
	// WithoutTime takes its place when the period is an hour or a minute.
	WithoutTime = "without a date and time"
)

type job struct {
	Params
	// Final makes the keys the names of periods, where there can be no second pass.
	Final bool
}

func (j job) Schema() tally.Schema {
	return tally.Schema{Name: "datecount", Reads: j.query(), Options: map[string]string{
		"by": string(cmp.Or(j.By, Day)), "field": tally.Option(j.Field), "delimiter": j.Delimiter, "date-format": j.Format,
		"year": tally.Option(j.Year), "tz": j.Zone, "input-tz": j.InputZone, "fill": tally.Option(j.Fill),
	}}
}

func (j job) NewMapper() (tally.Mapper, error) {
	rules, err := j.compile()
	return &counter{rules: rules, final: j.Final}, errors.Join(err, j.Tally.Validate())
}

func (r rules) skipNote() string {
	if r.By.Grain() != datetext.Days {
		return WithoutTime
	}
	return WithoutDate
}

// recentSlots covers 32 years of days without a collision.
const recentSlots = 1 << 14

// counter counts stamps as they were written, and works out the period of each
// only when it leaves the cache of recent ones.
type counter struct {
	rules
	final bool
	emit  *tally.Emitter
	key   []byte
	err   error

	recent [recentSlots]struct {
		stamp datetext.Stamp
		count int64
	}
	used []uint16
	memo datetext.Memo
}

func (c *counter) Map(batch *record.Batch, emit *tally.Emitter) error {
	c.emit = emit
	text, finder, grain := batch.Text, &c.finder, c.grain&63
	useMemo := c.Field == 0 && finder.Pattern == nil && !finder.Clock
	for i, span := range batch.Records {
		line := span.In(text)
		var stamp datetext.Stamp
		if useMemo {
			stamp = c.memo.Leading(line)
		}
		if stamp == 0 && c.Field == 0 {
			stamp = finder.Find(line, len(line))
		} else if stamp == 0 {
			stamp = c.findInField(batch, i)
		}
		// A stamp in the cache has passed review.
		slot := uint16(stamp>>grain) % recentSlots
		if c.recent[slot].stamp != stamp.Truncate(grain) || stamp == 0 {
			stamp = c.review(stamp, batch.Record(i))
			if stamp == 0 {
				continue
			}
			if c.recent[slot].stamp != stamp.Truncate(grain) {
				c.replace(slot, stamp.Truncate(grain))
			}
		}
		c.recent[slot].count++
	}
	return c.err
}

func (c *counter) findInField(batch *record.Batch, index int) datetext.Stamp {
	field := batch.Fields[0][index]
	value := field.In(batch.Text)
	if field == record.Missing {
		return 0
	}
	if !batch.BetweenBlanks || c.finder.Pattern != nil {
		if stamp := c.finder.Find(value, len(value)); stamp != 0 || !batch.BetweenBlanks {
			return stamp
		}
	}
	// A date, its time and its offset may be several such fields.
	return c.finder.Find(batch.Text[field.Start:batch.Records[index].End], len(value))
}

// review takes the lines that need more than counting. It returns what to count.
func (c *counter) review(stamp datetext.Stamp, r record.Record) datetext.Stamp {
	if stamp != 0 && stamp.Year() == 0 {
		if c.Year != 0 {
			stamp = stamp.InYear(c.Year)
		} else if c.By == Week || c.By == Year || c.zone != nil {
			c.fail("the date in %.200q has no year, which weeks, years and dates.Params.Zone need\nGive it with dates.Params.Year", r.Text())
		}
	}
	if stamp == 0 || !stamp.HasTime() && c.By.Grain() != datetext.Days {
		c.emit.Note(c.skipNote(), r)
		if c.KeepRejects {
			c.key = append(binary.BigEndian.AppendUint64(append(c.key[:0], tagRejected), r.Position()), r.Text()...)
			c.emit.Add(c.key, 1)
		}
		return 0
	}
	if c.final && stamp.Order() == datetext.Either {
		c.fail("with sessions or triggers, nothing can show whether the day or the month comes first in %.200q%s", r.Text(), sayWhich)
	}
	return stamp
}

func (c *counter) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fault.Input(format, args...)
	}
}

func (c *counter) replace(slot uint16, stamp datetext.Stamp) {
	old := c.recent[slot]
	c.recent[slot].stamp, c.recent[slot].count = stamp, 0
	switch order := old.stamp.Order(); {
	case old.stamp == 0:
		c.used = append(c.used, slot)
	case order == datetext.Certain || c.final:
		c.put(tagCertain, old.stamp, old.count)
	case order == datetext.Either:
		c.add(tagAmbiguous, old.stamp.Truncate(datetext.Days), 0)
		c.put(tagDayFirst, old.stamp, old.count)
		c.put(tagMonthFirst, old.stamp.Swapped(), old.count)
	default:
		c.add(tagOnlyDayFirst+byte(order-datetext.DayFirst), old.stamp.Truncate(datetext.Days), 0)
		c.put(tagCertain, old.stamp, old.count)
	}
}

func (c *counter) put(tag byte, stamp datetext.Stamp, count int64) {
	if c.zone != nil && stamp.HasTime() {
		stamp = datetext.FromTime(c.instant(stamp).In(c.zone))
	}
	if c.final {
		c.key = c.By.AppendKey(c.key[:0], c.By.Start(stamp))
		c.emit.Add(c.key, count)
		return
	}
	c.add(tag, c.By.Start(stamp), count)
}

func (c *counter) add(tag byte, stamp datetext.Stamp, count int64) {
	c.key = binary.BigEndian.AppendUint64(append(c.key[:0], tag), uint64(stamp))
	c.emit.Add(c.key, count)
}

// instant returns the moment that a stamp with a time of day stands for.
func (c *counter) instant(stamp datetext.Stamp) time.Time {
	written := stamp.Zone()
	minutes, known := written.Offset()
	if !known || written.Name() != "" {
		// A name means what it does in the input's zone, if it is in use there.
		local := stamp.Time(c.inputZone)
		if name, _ := local.Zone(); written == datetext.NoZone || name == written.Name() {
			return local
		}
	}
	if !known {
		c.fail("several time zones are called %s\nName the one that is meant with dates.Params.InputZone", written.Name())
	}
	return stamp.Time(time.UTC).Add(-time.Duration(minutes) * time.Minute)
}

func (c *counter) Flush(emit *tally.Emitter) error {
	c.emit = emit
	for _, slot := range c.used {
		c.replace(slot, 0)
	}
	c.used = c.used[:0]
	return c.err
}
