package dates

import (
	"bytes"
	"slices"

	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// findAll lists the records of a batch that it has not counted at once, and finds their stamps.
func (c *counter) findAll(batch *record.Batch) {
	inField, values := len(batch.Fields) > c.dateAt, batch.Records
	if inField {
		values = c.datesOf(batch)
	}
	// The first record tells the fastest way for all.
	first := values[0].In(batch.Text)
	switch leads := c.leading(first) != 0; {
	case leads && batch.Times == nil && !c.hasColumns():
		c.indexes = c.memo.Count(batch.Text, values, c.indexes[:0], c.addPlain)
		c.findSome(batch, inField)
	case leads:
		c.listAll(len(values))
		c.findLeading(batch, values, inField)
	case inField && hasWholeFields(batch):
		c.listAll(len(values))
		c.findRecalled(batch, values)
	case inField || anyStartsLikeObject(batch.Text, values):
		c.listAll(len(values))
		c.findSome(batch, inField)
	default:
		c.listAll(len(values))
		c.stamps = slices.Grow(c.stamps[:0], len(values))[:len(values)]
		c.finder.FindEach(batch.Text, values, c.stamps)
	}
}

// datesOf returns the values of the date's field. If the first stands after a blank, as in "1, 2024-03-09", all are trimmed.
func (c *counter) datesOf(batch *record.Batch) []scan.Span {
	values := batch.Fields[c.dateAt]
	if c.trim(batch.Text, values[0]) == values[0] {
		return values
	}
	c.trimmed = c.trimmed[:0]
	for _, value := range values {
		c.trimmed = append(c.trimmed, c.trim(batch.Text, value))
	}
	return c.trimmed
}

// trim leaves out the spaces around a value, unless a pattern may ask for them.
func (c *counter) trim(text []byte, value scan.Span) scan.Span {
	if c.finder.Pattern != nil {
		return value
	}
	for value.Start < value.End && text[value.Start] == ' ' {
		value.Start++
	}
	for value.Start < value.End && text[value.End-1] == ' ' {
		value.End--
	}
	return value
}

func startsLikeObject(line []byte) bool { return len(line) > 0 && line[0] == '{' }

func anyStartsLikeObject(text []byte, lines []scan.Span) bool {
	for _, line := range lines {
		if startsLikeObject(line.In(text)) {
			return true
		}
	}
	return false
}

func (c *counter) listAll(records int) {
	c.indexes = slices.Grow(c.indexes[:0], records)[:records]
	for i := range c.indexes {
		c.indexes[i] = int32(i)
	}
}

func (c *counter) leading(value []byte) datetext.Stamp {
	if c.finder.Clock {
		return 0
	}
	return c.memo.Leading(value, c.addPlain)
}

// findSome finds the stamps of the listed records.
func (c *counter) findSome(batch *record.Batch, inField bool) {
	c.stamps = c.stamps[:0]
	for _, i := range c.indexes {
		c.stamps = append(c.stamps, c.findOne(batch, int(i), inField))
	}
}

// findLeading is findSome for all records, where most of their values start with a plain date.
func (c *counter) findLeading(batch *record.Batch, values []scan.Span, inField bool) {
	c.stamps = slices.Grow(c.stamps[:0], len(values))[:len(values)]
	for i := 0; i < len(values); i++ {
		if i += c.memo.Known(batch.Text, values[i:], c.stamps[i:]); i < len(values) {
			c.stamps[i] = c.findOne(batch, i, inField)
		}
	}
}

// findRecalled is findSome for all records, where their dates are whole fields.
func (c *counter) findRecalled(batch *record.Batch, values []scan.Span) {
	c.stamps = slices.Grow(c.stamps[:0], len(values))[:len(values)]
	areEpochs := c.finder.BareEpoch(values[0].In(batch.Text)) != 0
	for i, value := range values {
		var stamp datetext.Stamp
		if areEpochs {
			stamp = c.finder.BareEpoch(value.In(batch.Text))
		} else {
			stamp = c.finder.Recall(value.In(batch.Text))
		}
		if stamp == 0 {
			stamp = c.findOne(batch, i, true)
		}
		c.stamps[i] = stamp
	}
}

func hasWholeFields(batch *record.Batch) bool { return !batch.BetweenBlanks || batch.Member != "" }

func (c *counter) findOne(batch *record.Batch, index int, inField bool) (stamp datetext.Stamp) {
	line := batch.Records[index].In(batch.Text)
	if inField {
		stamp = c.findInField(batch, index)
	} else {
		stamp = c.leading(line)
	}
	switch {
	case stamp != 0 || inField && batch.Member == "":
		return stamp
	case startsLikeObject(line):
		return c.findInObject(line)
	}
	return c.finder.Find(line, len(line))
}

func (c *counter) findInField(batch *record.Batch, index int) datetext.Stamp {
	field := batch.Fields[c.dateAt][index]
	if field == record.Missing {
		return 0
	}
	field = c.trim(batch.Text, field)
	value := field.In(batch.Text)
	if stamp := c.leading(value); stamp != 0 {
		return stamp
	}
	if isWhole := hasWholeFields(batch); isWhole || c.finder.Pattern != nil {
		if stamp := c.findInValue(value); stamp != 0 || isWhole {
			return stamp
		}
	}
	// A date, its time and its offset may be several such fields.
	if stamp := c.finder.Find(batch.Text[field.Start:batch.Records[index].End], len(value)); stamp != 0 {
		return stamp
	}
	return c.findInValue(value)
}

// findInValue is for a value that is known to be a time, and so may be a bare epoch.
func (r *rules) findInValue(value []byte) datetext.Stamp {
	if stamp := r.finder.BareEpoch(value); stamp != 0 {
		return stamp
	}
	if bytes.HasPrefix(value, []byte(`[{"`)) && bytes.Contains(value, []byte("},")) { // records, each with a date of its own
		return 0
	}
	if stamp := r.finder.FindInValue(value); stamp != 0 || r.finder.Pattern != nil {
		return stamp
	}
	return r.finder.Epoch(value)
}
