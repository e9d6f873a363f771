package dates

import (
	"bytes"
	"slices"

	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
)

// joinTimes returns a batch that has only the dates of another, each followed by its TimeField.
func (c *counter) joinTimes(batch *record.Batch) *record.Batch {
	joined := &c.joined
	joined.Reset(0, c.dateAt+1)
	for i, date := range batch.Fields[c.dateAt] {
		size := len(joined.Text)
		joined.Text = appendJoined(joined.Text, bytes.TrimSpace(date.In(batch.Text)), bytes.TrimSpace(batch.Fields[c.dateAt-1][i].In(batch.Text)))
		joined.Records = append(joined.Records, joined.Since(size))
	}
	joined.Text = slices.Grow(joined.Text, blocks.Slack)
	joined.Fields[c.dateAt] = append(joined.Fields[c.dateAt], joined.Records...)
	return joined
}

func appendJoined(dst, date, clock []byte) []byte {
	// Spreadsheets and databases give a date the time of midnight.
	if colon := bytes.IndexByte(date, ':'); colon >= 0 {
		date = date[:max(bytes.LastIndexAny(date[:colon], " T"), 0)]
	}
	if len(date) == 0 || len(clock) == 0 {
		return append(dst, date...)
	}
	return append(append(append(dst, date...), ' '), clock...)
}
