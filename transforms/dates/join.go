package dates

import (
	"bytes"
	"slices"

	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
)

// joinTimes returns a batch that has only the dates of another, each with the time in its TimeField.
func (c *counter) joinTimes(batch *record.Batch) *record.Batch {
	joined := &c.joined
	joined.Reset(0, c.dateAt+1)
	for i, date := range batch.Fields[c.dateAt] {
		size := len(joined.Text)
		joined.Text = appendJoined(joined.Text, bytes.TrimSpace(date.In(batch.Text)), c.timeOf(batch, i))
		joined.Records = append(joined.Records, joined.Since(size))
	}
	joined.Text = slices.Grow(joined.Text, blocks.Slack)
	joined.Fields[c.dateAt] = append(joined.Fields[c.dateAt], joined.Records...)
	return joined
}

func (c *counter) timeOf(batch *record.Batch, index int) []byte {
	field := batch.Fields[c.dateAt-1][index]
	if !hasWholeFields(batch) && field != record.Missing { // PM and a zone are further fields
		return batch.Text[field.Start:min(batch.Records[index].End, field.End+uint32(len(" PM America/Los_Angeles")))]
	}
	value := bytes.TrimSpace(field.In(batch.Text))
	// A spreadsheet gives a time the date 1899-12-30.
	if start, _ := findClock(value); start > 0 && bytes.ContainsAny(value[:start], "-/") {
		return value[start:]
	}
	return value
}

// appendJoined puts clock in place of the date's own time, which is mostly midnight, or else after the date.
func appendJoined(dst, date, clock []byte) []byte {
	if start, end := findClock(date); start > 0 {
		return append(append(append(dst, date[:start]...), clock...), date[end:]...)
	}
	if len(date) == 0 || len(clock) == 0 {
		return append(dst, date...)
	}
	return append(append(append(dst, date...), ' '), clock...)
}

// findClock returns where the time of day in a value is, or zeros.
func findClock(value []byte) (start, end int) {
	for at := 1; at+2 < len(value); at++ {
		if value[at] != ':' {
			continue
		}
		if start = len(bytes.TrimRight(value[:at], digits)); at-start > 2 { // as in 2024:10:00
			continue
		}
		rest := bytes.TrimLeft(value[at:], digits+":.")
		if half := bytes.TrimPrefix(rest, []byte(" ")); bytes.HasPrefix(half, []byte("AM")) || bytes.HasPrefix(half, []byte("PM")) {
			rest = half[len("AM"):]
		}
		return start, len(value) - len(rest)
	}
	return 0, 0
}

const digits = "0123456789"
