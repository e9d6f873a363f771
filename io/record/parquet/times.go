package parquet

import (
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// A timeCounter counts the times of a column by period, so that only the periods become text.
type timeCounter struct {
	clock
	// In units, a period takes span from since on, and before that earlySpan.
	span, since, earlySpan int64
	periods                [1 << 14]period
	batch                  *record.Batch
	// ticks and entries hold a page's values and its dictionary's, where those are no plain int64.
	ticks, entries []int64
}

type period struct {
	start, count int64
	position     uint64
}

// readTimes is read for a request with a Resolution.
func (s *source) readTimes(g group, c *timeCounter, use func(*record.Batch) error) error {
	pages := g.ColumnChunks()[s.asked[0]].Pages()
	defer pages.Close()
	c.clock, c.entries = s.columns[s.asked[0]].clock, c.entries[:0]
	c.resolve(s.request.Resolution)
	first := s.File.Position + uint64(g.firstRow)
	for rows := int64(0); rows < g.NumRows(); {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return errFewerValues
		}
		if err != nil {
			return err
		}
		c.countPage(page, first+uint64(rows))
		rows += page.NumRows()
		parquet.Release(page)
		if err := c.deliver(batchSize, use); err != nil {
			return err
		}
	}
	for i := range c.periods {
		c.close(&c.periods[i])
	}
	return c.deliver(1, use)
}

func (c *timeCounter) resolve(r record.Resolution) {
	c.span, c.earlySpan, c.since = max(int64(r.Step/c.unit), 1), max(int64(time.Minute/c.unit), 1), math.MinInt64
	if !r.Since.IsZero() {
		c.since = int64(r.Since.Sub(time.Unix(0, 0)) / c.unit)
	}
}

func (c *timeCounter) deliver(least int, use func(*record.Batch) error) error {
	b := c.batch
	if len(b.Records) < least {
		return nil
	}
	b.Text, b.Fields = slices.Grow(b.Text, scan.Stride), append(b.Fields[:0], b.Records)
	err := use(b)
	b.Text, b.Records, b.Times, b.Positions = b.Text[:0], b.Records[:0], b.Times[:0], b.Positions[:0]
	return err
}

func (c *timeCounter) countPage(page parquet.Page, position uint64) {
	if nulls := page.NumNulls(); nulls > 0 {
		levels := page.DefinitionLevels()
		c.add(record.Missing, nulls, position+uint64(slices.Index(levels, slices.Min(levels))))
	}
	data := page.Data()
	var ticks []int64
	if dictionary := page.Dictionary(); dictionary != nil {
		if len(c.entries) == 0 {
			c.entries = appendTicks(c.entries, dictionary.Page().Data())
		}
		c.ticks = c.ticks[:0]
		for _, entry := range data.Int32() {
			c.ticks = append(c.ticks, c.entries[entry])
		}
		ticks = c.ticks
	} else if data.Kind() == encoding.Int64 {
		ticks = data.Int64()
	} else {
		c.ticks = appendTicks(c.ticks[:0], data)
		ticks = c.ticks
	}
	c.count(ticks, position)
}

func appendTicks(ticks []int64, values encoding.Values) []int64 {
	switch values.Kind() {
	case encoding.Int32:
		for _, days := range values.Int32() {
			ticks = append(ticks, int64(days))
		}
	case encoding.Int96:
		data, _ := values.Data()
		for value := range slices.Chunk(data, 12) {
			days, sinceMidnight := splitInt96(value)
			ticks = append(ticks, days*int64(day/time.Second)+int64(sinceMidnight/time.Second))
		}
	default:
		ticks = append(ticks, values.Int64()...)
	}
	return ticks
}

func (c *timeCounter) count(ticks []int64, position uint64) {
	for at := 0; at < len(ticks); {
		span := c.span
		if ticks[at] < c.since {
			span = c.earlySpan
		}
		number := floorDivide(ticks[at], span)
		p, start := &c.periods[uint64(number)%uint64(len(c.periods))], number*span
		if p.start != start || p.count == 0 {
			c.close(p)
			p.start, p.position = start, position+uint64(at)
		}
		// Most files are nearly in order.
		end := at + 1
		for end < len(ticks) && uint64(ticks[end]-start) < uint64(span) {
			end++
		}
		p.count, at = p.count+int64(end-at), end
	}
}

func (c *timeCounter) close(p *period) {
	if p.count == 0 {
		return
	}
	b := c.batch
	size := len(b.Text)
	if c.unit == day {
		b.Text = appendDate(b.Text, p.start)
	} else {
		b.Text = appendTimestamp(b.Text, p.start, c.unit, c.isUTC)
	}
	c.add(b.Since(size), p.count, p.position)
	p.count = 0
}

func (c *timeCounter) add(value scan.Span, times int64, position uint64) {
	b := c.batch
	b.Records, b.Times, b.Positions = append(b.Records, value), append(b.Times, times), append(b.Positions, position)
}
