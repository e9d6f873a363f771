package dates

import (
	"encoding/binary"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

// A date without a year gets one by its day alone, which is only right for a log of less than a year. So each
// goroutine marks where it sees a file move on to another day, and the marks show how far the file has come.

const (
	daysOfAYear = 366
	// A step back of up to outOfOrder days is a line that came late. One ahead of over longestStep is no passing of time.
	outOfOrder, longestStep = 3, 100
	// mostMarks bounds those of one goroutine in one file, whose dates may be in no order.
	mostMarks = 4 * daysOfAYear
)

// daysAhead returns how long it is from one day without a year to the next time that it is another.
func daysAhead(from, to datetext.Stamp) int64 {
	return (Day.Between(from, to) + daysOfAYear) % daysOfAYear
}

// A marker is what one goroutine has marked in its file.
type marker struct {
	latest datetext.Stamp
	marks  int
}

func (m *marker) mark(batch *record.Batch, indexes []int32, stamps []datetext.Stamp, emit *tally.Emitter) {
	for n, stamp := range stamps {
		isMarked := stamp.Day() == m.latest.Day() && stamp.Month() == m.latest.Month()
		if isMarked || stamp == 0 || stamp.Year() != 0 || stamp.NeedsOrder() || m.marks == mostMarks {
			continue
		}
		date := datetext.Date(0, stamp.Month(), stamp.Day())
		if m.latest != 0 && daysAhead(date, m.latest) <= outOfOrder {
			continue
		}
		m.latest, m.marks = date, m.marks+1
		key := binary.BigEndian.AppendUint64([]byte{tagMark}, batch.File)
		key = binary.BigEndian.AppendUint64(key, batch.Record(int(indexes[n])).Position())
		emit.Add(binary.BigEndian.AppendUint64(key, uint64(date)), 0)
	}
}

// A span is how far the marks of a file have come without a break.
type span struct {
	file   uint64
	latest datetext.Stamp
	days   int64
}

// extend takes the marks in their order, without their tag.
func (s *span) extend(mark []byte) error {
	file, date := binary.BigEndian.Uint64(mark), stampIn(mark[2*8:])
	switch {
	case file == s.file && daysAhead(date, s.latest) <= outOfOrder:
	case file == s.file && daysAhead(s.latest, date) <= longestStep:
		s.latest, s.days = date, s.days+daysAhead(s.latest, date)
	default:
		*s = span{file: file, latest: date}
	}
	if s.days < daysOfAYear {
		return nil
	}
	return fault.Input("a log without years runs for a year or more, so %s may be in either\nIf it is several logs joined, name their files. If not, cut it at New Year, and give each piece its dates.Params.Year",
		Day.AppendKey(nil, date))
}
