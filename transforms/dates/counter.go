package dates

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/transforms/tally"
)

// The notes of a count.
const (
	// WithoutDate is for the records that are not counted.
	WithoutDate = "without a date"
	// WithoutTime takes its place when the period is an hour or a minute.
	WithoutTime = "without a date and time"
	// UnclearTime is for records that are counted as if they had no time, or no zone.
	UnclearTime = "with a time or zone that was not understood"
	// NotConverted is for dates that are counted as they are written, though a Zone is given.
	NotConverted = "without a time of day to convert"
)

type job struct {
	Params
	// Final makes the keys those of the result, where there can be no second pass.
	Final bool
}

func (j job) Schema() tally.Schema {
	schema := j.Params.Schema()
	schema.Reads, schema.Columns, schema.Unordered = j.query(), nil, true
	return schema
}

func (j job) NewMapper() (tally.Mapper, error) {
	rules, err := j.compile()
	c := &counter{rules: rules, final: j.Final, dateAt: len(j.fields()), memo: datetext.Memo{Pattern: rules.finder.Pattern}}
	if j.dateField() != "" {
		c.dateAt--
	}
	return c, errors.Join(err, j.Tally.Validate())
}

func (r *rules) skipNote() string {
	if r.By.Grain() != datetext.Days {
		return WithoutTime
	}
	return WithoutDate
}

// recentSlots covers 32 years of days without a collision.
const recentSlots = 1 << 14

// slotOf folds in the higher bits, in which alone dates without a time differ where minutes matter.
func slotOf(stamp datetext.Stamp, grain datetext.Grain) uint16 {
	number := stamp >> (grain & 63)
	return uint16(number^number/recentSlots) % recentSlots
}

type recentStamp struct {
	stamp datetext.Stamp
	// With columns, nothing is counted here. head is then that of the stamp's keys, once that is known.
	count int64
	head  head
}

// counter keeps the counts of recent stamps, and adds each only when it leaves them.
type counter struct {
	rules
	final bool
	// dateAt is the index of the date's field in a batch that has one.
	dateAt int
	// file is the one that the last batch was from.
	file uint64
	// member is the field of JSON that the last date was in.
	member string

	emit       *tally.Emitter
	key, value []byte
	keys       keyBatch
	err        error

	recent    [recentSlots]recentStamp
	used      []uint16
	memo      datetext.Memo
	reorderer reorderer
	marker    marker

	// indexes lists the records of a batch that are still to be counted, and stamps has theirs.
	indexes []int32
	stamps  []datetext.Stamp
	skipped []record.Record
	trimmed []scan.Span
	joined  record.Batch
}

func (c *counter) Map(batch *record.Batch, emit *tally.Emitter) error {
	c.emit = emit
	if batch.File != c.file {
		c.enter(batch)
	}
	if len(batch.Records) == 0 {
		return nil
	}
	if c.TimeField == "" {
		c.findAll(batch)
	} else {
		c.findAll(c.joinTimes(batch))
	}
	c.reorder()
	if c.Year != 0 && batch.File != 0 && !c.final {
		c.marker.mark(batch, c.indexes, c.stamps, emit)
	}
	if c.zone != nil && c.By.Grain() == datetext.Days {
		c.noteUnconverted(batch)
	}
	c.count(batch)
	c.keys.handOver(emit)
	return c.err
}

func (c *counter) noteUnconverted(batch *record.Batch) {
	unconverted := c.skipped[:0]
	for n, stamp := range c.stamps {
		if !stamp.HasTime() && stamp != 0 && !stamp.IsUnclear() {
			unconverted = append(unconverted, batch.Record(int(c.indexes[n])))
		}
	}
	c.emit.Note(NotConverted, unconverted...)
	c.skipped = unconverted
}

// count counts the listed records by their stamps.
func (c *counter) count(batch *record.Batch) {
	grain, hasColumns := c.grain&63, c.hasColumns()
	c.skipped = c.skipped[:0]
	// Times in no order push each other out of the recent stamps, which then only cost.
	const sample = 16
	misses, mayBypass := 0, !c.final && batch.Times == nil && grain == datetext.Minutes
	for n := 0; n < len(c.stamps); n++ {
		if misses >= sample && mayBypass && n < 2*sample {
			n = c.gatherTimes(batch, n)
		} else if hasColumns && !c.final {
			n = c.gatherKnown(batch, n)
		}
		if n == len(c.stamps) {
			break
		}
		if c.stamps[n] == 0 {
			n += c.skipUndated(batch, n) - 1
			continue
		}
		stamp, r := c.stamps[n], batch.Record(int(c.indexes[n]))
		// A stamp among the recent ones has passed review.
		stamp = stamp.Truncate(grain)
		slot := slotOf(stamp, grain)
		if c.recent[slot].stamp != stamp || stamp.IsUnclear() {
			if !c.review(stamp, r) {
				c.skipped = append(c.skipped, r)
				continue
			}
			c.replace(slot, stamp)
			misses++
		}
		switch {
		case hasColumns:
			c.value = c.appendColumns(c.value[:0], batch, c.indexes[n])
			c.recent[slot].head = c.add(stamp, c.value, 1)
		case batch.Times != nil || stamp.IsUnclear():
			c.recent[slot].count += r.Times()
		default: // in a log, the next records mostly have the same stamp
			same := runLength(c.stamps[n:])
			c.recent[slot].count += int64(same)
			n += same - 1
		}
	}
	c.emit.Note(c.skipNote(), c.skipped...)
	for i := 0; c.KeepRejects && i < len(c.skipped); i++ {
		c.key = append(binary.BigEndian.AppendUint64(append(c.key[:0], tagRejected), c.skipped[i].Position()), c.skipped[i].Text()...)
		c.emit.Add(c.key, 1)
	}
}

// skipUndated skips the listed records from n on that have no date, and returns how many those are.
func (c *counter) skipUndated(batch *record.Batch, n int) int {
	undated, skipped := c.indexes[n:][:runLength(c.stamps[n:])], c.skipped
	for _, index := range undated {
		skipped = append(skipped, batch.Record(int(index)))
	}
	c.skipped = skipped
	return len(undated)
}

func runLength(stamps []datetext.Stamp) (n int) {
	for n < len(stamps) && stamps[n] == stamps[0] {
		n++
	}
	return n
}

// addPlain is for a day with its year, which needs no review.
func (c *counter) addPlain(stamp datetext.Stamp, count int64) { c.add(stamp, nil, count) }

// enter looks at the start of a file, which is the same whichever part of it a goroutine gets.
func (c *counter) enter(batch *record.Batch) {
	c.file, c.marker = batch.File, marker{}
	if c.dateField() == "" && c.finder.Pattern == nil {
		c.finder.Genre = datetext.GenreOf(batch.Head)
	}
	if batch.Member != "" {
		c.useMember(batch.Member)
	}
	if c.Year == 0 || c.final {
		return
	}
	for line := range bytes.Lines(batch.Head) {
		if stamp := c.finder.Find(line, len(line)); stamp != 0 && stamp.Year() == 0 {
			c.addEvidence(tagBeginning, datetext.Date(0, stamp.Month(), stamp.Day()))
			return
		}
	}
}

// review takes the records that need more than counting, and reports whether to count this one.
func (c *counter) review(stamp datetext.Stamp, r record.Record) bool {
	yearless := stamp.Year() == 0 && !stamp.NeedsOrder()
	if yearless && c.Year == 0 && (c.By == Week || c.By == Year || c.zone != nil || c.Since != "" || c.Until != "") {
		c.fail("the date in %.200q has no year, which weeks, years, zones and ranges need\nGive it with dates.Params.Year", r.Readable())
	}
	lacksDay := yearless && c.Year != 0 && stamp.InYear(c.Year)|stamp.InYear(c.Year+1) == 0
	if lacksDay || c.lacksTime(stamp) {
		return false
	}
	if stamp.IsUnclear() && c.zone != nil {
		c.emit.Note(UnclearTime, r)
	}
	switch {
	case c.final && stamp.Only() == 0:
		c.fail("with sessions or triggers, nothing can show whether the day or the month comes first in %.200q%s", r.Readable(), sayWhich(stamp, datetext.MonthFirst))
	case c.final:
	case yearless && c.Year != 0:
		c.addEvidence(tagYearless, datetext.Date(0, stamp.Month(), stamp.Day()))
	}
	return c.err == nil
}

func (r *rules) lacksTime(stamp datetext.Stamp) bool {
	return !stamp.HasTime() && r.By.Grain() != datetext.Days
}

func (c *counter) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fault.Input(format, args...)
	}
}

func (c *counter) addEvidence(tag byte, stamp datetext.Stamp) {
	c.key = binary.BigEndian.AppendUint64(append(c.key[:0], tag), uint64(stamp))
	c.emit.Add(c.key, 0)
}

func (c *counter) replace(slot uint16, stamp datetext.Stamp) {
	old := c.recent[slot]
	c.recent[slot] = recentStamp{stamp: stamp}
	if old.stamp == 0 {
		c.used = append(c.used, slot)
	} else if old.count > 0 {
		c.add(old.stamp, nil, old.count)
	}
}

// gatherTimes takes the listed records from n on, up to one that needs review. It returns where that is.
func (c *counter) gatherTimes(batch *record.Batch, n int) int {
	for ; n < len(c.stamps) && c.stamps[n].IsPlainTime(); n++ {
		start, err := c.periodOf(c.stamps[n])
		if err != nil {
			break
		}
		if start == 0 {
			continue
		}
		key := settledHead(start).append(c.keys.text)
		if c.hasColumns() {
			key = c.appendColumns(key, batch, c.indexes[n])
		}
		c.keys.add(key)
	}
	return n
}

// gatherKnown takes the listed records from n on, up to one whose head is not known yet. It returns where that is.
func (c *counter) gatherKnown(batch *record.Batch, n int) int {
	grain := c.grain & 63
	for ; n < len(c.stamps); n++ {
		stamp := c.stamps[n].Truncate(grain)
		recent := &c.recent[slotOf(stamp, grain)]
		if recent.stamp != stamp || recent.head == 0 || stamp.IsUnclear() {
			break
		}
		c.keys.add(c.appendColumns(recent.head.append(c.keys.text), batch, c.indexes[n]))
	}
	return n
}

func (c *counter) appendColumns(key []byte, batch *record.Batch, index int32) []byte {
	value := batch.Fields[0][index].In(batch.Text)
	if c.Group != "" && c.Distinct != "" {
		key, value = tally.AppendColumn(key, value), batch.Fields[1][index].In(batch.Text)
	}
	return append(key, value...)
}

// add returns the head of the stamp's keys, or 0 if it is not counted.
func (c *counter) add(stamp datetext.Stamp, columns []byte, count int64) head {
	if !c.final && (stamp.Year() == 0 || stamp.NeedsOrder()) {
		c.key = append(countedHead(stamp).append(c.key[:0]), columns...)
		c.emit.Add(c.key, count)
		return countedHead(stamp)
	}
	start, err := c.periodOf(c.inYear(stamp.Only(), c.Year))
	switch {
	case start == 0:
		c.err = cmp.Or(c.err, err)
		return 0
	case c.final:
		c.key = c.appendKey(c.key[:0], start, columns)
	default:
		c.key = append(settledHead(start).append(c.key[:0]), columns...)
	}
	c.emit.Add(c.key, count)
	return settledHead(start)
}

func (c *counter) Flush(emit *tally.Emitter) error {
	c.emit = emit
	c.memo.Flush(c.addPlain)
	for _, slot := range c.used {
		c.replace(slot, 0)
	}
	c.used = c.used[:0]
	c.reorderer.forget()
	return c.err
}
