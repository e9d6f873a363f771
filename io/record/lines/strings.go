package lines

import (
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// Strings gathers lines that come one by one, and may hold any bytes.
type Strings struct {
	parser
	answerer *record.Answerer
	given    []scan.Span
}

// NewStrings returns an empty gathering, whose records will answer query.
func NewStrings(query record.Query) (*Strings, error) {
	answerer := record.NewAnswerer(query, nil, "")
	rules, err := compile(answerer.Request())
	return &Strings{rules: rules, answerer: answerer}, err
}

// Append adds a line, and returns the size of all that are waiting.
func (s *Strings) Append(line string) int {
	text := s.batch.Text
	start := len(text)
	if cap(text)-start <= len(line)+blocks.Slack {
		text = append(make([]byte, 0, 2*start+len(line)+2*blocks.Slack), text...)
	}
	s.batch.Text = append(append(text, line...), '\n')
	s.given = append(s.given, scan.Span{Start: uint32(start), End: uint32(start + len(line))})
	return len(s.batch.Text)
}

// Deliver gives the waiting lines to use, with positions from the given one on. It returns
// their number, and the position after them.
func (s *Strings) Deliver(position uint64, use func(*record.Batch) error) (lines int, next uint64, err error) {
	s.batch.Position = position
	if len(s.given) > 0 {
		err = s.deliverGiven(s.given, func(batch *record.Batch) error { return s.answerer.Answer(batch, use) })
	}
	return len(s.given), position + uint64(len(s.batch.Text)), err
}

// Reset drops the lines.
func (s *Strings) Reset() {
	// If another core has read them last, taking them over in one go is much faster
	// than a cache line at a time.
	clear(s.batch.Text)
	clear(s.given)
	s.batch.Text, s.given = s.batch.Text[:0], s.given[:0]
}
