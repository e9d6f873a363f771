package dates

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/stage"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/internal/text/lines"
	"github.com/beamtally/beamtally/internal/text/scan"
)

// The keys of the first pass are one of these tags and eight bytes: the start of a
// period, or the position of a rejected line, which then follows. A date that can
// be read both ways is counted under both.
const (
	tagCertain    = 'C'
	tagDayFirst   = 'D'
	tagMonthFirst = 'M'
	tagRejected   = 'R'
)

type job struct{ Params }

func (job) Unit() lines.Unit { return lines.Line }

func (job) View() engine.View { return engine.View{} }

func (j job) NewTokenizer(collector *engine.Collector) (stage.Tokenizer, error) {
	rules, err := j.compile()
	return &counter{rules: rules, table: collector.NewTable()}, err
}

// recentSlots covers 32 years of days without a collision.
const recentSlots = 1 << 14

// counter counts stamps as they were written, and works out the period of each
// only when it leaves the cache of recent ones.
type counter struct {
	rules
	table  *engine.Table
	totals engine.Totals
	key    []byte
	err    error

	recent [recentSlots]struct {
		stamp datetext.Stamp
		count int64
	}
	used []uint16
	memo datetext.Memo
}

func (c *counter) count(block *lines.Block, batch []scan.Span) {
	text, finder, grain := block.Text, &c.finder, c.grain&63
	useMemo := c.Field == 0 && finder.Pattern == nil && !finder.Clock
	for _, span := range batch {
		line := span.In(text)
		var stamp datetext.Stamp
		if useMemo {
			stamp = c.memo.Leading(line)
		}
		if stamp == 0 && c.Field == 0 {
			stamp = finder.Find(line, len(line))
		} else if stamp == 0 {
			stamp = c.findInField(line)
		}
		// A stamp in the cache has passed review, but evidence of an order is counted.
		slot := uint16(stamp>>grain) % recentSlots
		if c.recent[slot].stamp != stamp.Truncate(grain) || stamp.Order() != datetext.Certain || stamp == 0 {
			if stamp = c.review(stamp, line, block.Position+uint64(span.Start)); stamp == 0 {
				continue
			}
			if c.recent[slot].stamp != stamp.Truncate(grain) {
				c.replace(slot, stamp.Truncate(grain))
			}
		}
		c.recent[slot].count++
	}
}

func (c *counter) Tokenize(block *lines.Block) error {
	for batch := range block.Lines() {
		c.count(block, batch)
	}
	if c.err != nil {
		return c.err
	}
	return c.table.Err()
}

func (c *counter) findInField(line []byte) datetext.Stamp {
	start, end, ok := c.selector.Find(line)
	switch {
	case !ok:
		return 0
	case c.selector.Delimited():
		value := c.selector.Value(line[start:end], &c.key)
		return c.finder.Find(value, len(value))
	}
	if c.finder.Pattern != nil {
		if stamp := c.finder.Find(line[start:end], end-start); stamp != 0 {
			return stamp
		}
	}
	// A date, its time and its offset may be several such fields.
	return c.finder.Find(line[start:], end-start)
}

// review takes the lines that need more than counting. It returns what to count.
func (c *counter) review(stamp datetext.Stamp, line []byte, position uint64) datetext.Stamp {
	if stamp != 0 && stamp.Year() == 0 {
		if c.Year != 0 {
			stamp = stamp.InYear(c.Year)
		} else if c.err == nil && (c.By == Week || c.By == Year || c.zone != nil) {
			c.err = fmt.Errorf("the date in %.200q has no year, which --by=week, --by=year and --tz need\nGive it with --year", line)
		}
	}
	if stamp == 0 || !stamp.HasTime() && c.By.Grain() != datetext.Days {
		c.totals.Unmatched.See(position, line)
		if c.KeepRejects {
			c.key = engine.AppendRanked(append(c.key[:0], tagRejected), position, line)
			c.table.Put(c.key, 1)
		}
		return 0
	}
	switch stamp.Order() {
	case datetext.DayFirst:
		c.totals.DayFirst.See(position, line)
	case datetext.MonthFirst:
		c.totals.MonthFirst.See(position, line)
	case datetext.Either:
		c.totals.Ambiguous.See(position, line)
	case datetext.Certain:
	}
	return stamp
}

func (c *counter) replace(slot uint16, stamp datetext.Stamp) {
	old := c.recent[slot]
	c.recent[slot].stamp, c.recent[slot].count = stamp, 0
	c.totals.Records += old.count
	switch {
	case old.stamp == 0:
		c.used = append(c.used, slot)
	case old.stamp.Order() == datetext.Either:
		c.put(tagDayFirst, old.stamp, old.count)
		c.put(tagMonthFirst, old.stamp.Swapped(), old.count)
	default:
		c.put(tagCertain, old.stamp, old.count)
	}
}

func (c *counter) put(tag byte, stamp datetext.Stamp, count int64) {
	if c.zone != nil && stamp.HasTime() {
		stamp = datetext.FromTime(c.instant(stamp).In(c.zone))
	}
	c.key = binary.BigEndian.AppendUint64(append(c.key[:0], tag), uint64(c.By.Start(stamp)))
	c.table.Put(c.key, count)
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
	if !known && c.err == nil {
		c.err = fmt.Errorf("several time zones are called %s\nName the one that is meant with --input-tz", written.Name())
	}
	return stamp.Time(time.UTC).Add(-time.Duration(minutes) * time.Minute)
}

func (c *counter) Flush() (engine.Totals, error) {
	for _, slot := range c.used {
		c.replace(slot, 0)
	}
	totals := c.totals
	c.used, c.totals = c.used[:0], engine.Totals{}
	if c.err != nil {
		return totals, c.err
	}
	return totals, c.table.Flush()
}
