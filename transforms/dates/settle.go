package dates

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"regexp"
	"sync"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

// settlement is the pass that sees all that was found. It settles what each stamp means, and gives
// it the name of its period.
type settlement struct{ Params }

func (s settlement) Plan(from tally.Schema) tally.Plan {
	from.Reads, from.Columns, from.Unordered = record.Query{}, s.Params.Schema().Columns, s.Distinct != ""
	// Fill needs the first and the last period of each series.
	plan := tally.Plan{Schema: from, Into: tally.ByKey, Parts: s.Tally.NumParts(), Serial: s.Fill, SerialBelow: string(firstIndependentTag), AnyOrder: true}
	if s.Distinct != "" { // the values must stay together until they are counted
		plan.Parts = 1
	}
	return plan
}

func (s settlement) NewRekeyer(_ tally.Schema, totals tally.Totals) (tally.Rekeyer, error) {
	rules, err := s.compile()
	if skipped := totals.Notes[rules.skipNote()].Count; err == nil && skipped > 0 && skipped == totals.Lines-totals.Filtered {
		err = rules.noDateError(totals)
	}
	return newNamer(rules), err
}

func (r *rules) noDateError(totals tally.Totals) error {
	sought := "a date such as " + datetext.Examples
	if r.Format != "" {
		sought = fmt.Sprintf("a date that fits %q", r.Format)
	}
	if r.By.Grain() != datetext.Days {
		sought += ", with a time of day"
	}
	if r.dateField() != "" {
		sought += ", in field " + r.dateField()
	}
	if r.TimeField != "" {
		sought += " followed by field " + r.TimeField
	}
	first := totals.Notes[r.skipNote()].Example
	message := fmt.Sprintf("no line has a date: looked for %s\nThe first line is %q. ", sought, first)
	if wrapper := regexp.MustCompile(`^\{[^{[]*"(\w+)": ?\[\s*\{`).FindStringSubmatch(first); wrapper != nil {
		return fault.Input("%sIf the records are those in its array, take them out first, as with jq -c '.%s[]'", message, wrapper[1])
	}
	message += "Describe its date with dates.Params.Format, or "
	switch {
	case r.dateField() != "":
		message += "check dates.Params.FieldName and textfile.Params.Delimiter"
	case startsLikeObject([]byte(first)):
		message += "give a path such as commit.date as dates.Params.FieldName"
	default:
		message += "give the number of its field as dates.Params.FieldName"
	}
	if totals.InvalidText.Count > 0 {
		message += ", or name its encoding with textfile.Params.Encoding"
	}
	if r.By.Grain() != datetext.Days && r.TimeField == "" && len(totals.Table.Columns) > 1 {
		message += "\nIf the time has a field of its own, give the date's as dates.Params.FieldName, and add dates.Params.TimeField"
	}
	return fault.Input("%s", message)
}

// namer turns the keys of the first pass into those of the result.
type namer struct {
	rules
	orders    orders
	calendar  calendar
	beginning func() datetext.Stamp
	span      span
	member    string
	extents   extents

	// Unsettled keys come in the order of their stamps, so the last one's period is kept.
	stamp, start datetext.Stamp
	key          []byte
	// unsettled spans the periods under which values have been filed here.
	unsettled extent
	// values counts the distinct values of recent periods and groups.
	values []valueCount
}

func newNamer(r rules) *namer {
	n := &namer{rules: r, extents: extents{}}
	if r.Distinct != "" {
		n.values = make([]valueCount, 1<<valueSlotBits)
	}
	n.beginning = sync.OnceValue(n.calendar.beginning)
	return n
}

// Fork returns a namer for more of the settled keys.
func (n *namer) Fork() tally.Rekeyer {
	fork := newNamer(n.rules)
	fork.unsettled, fork.remembered = n.unsettled, remembered{}
	return fork
}

func (n *namer) Rekey(rows *tally.Rows, emit *tally.Emitter) (err error) {
	for err == nil && rows.Next() {
		switch tag, rest := rows.Key()[0], rows.Key()[1:]; tag {
		case tagOrder:
			n.orders.see(stampIn(rest))
			err = n.orders.contradiction(stampIn(rest).Spelling())
		case tagYearless:
			n.calendar.days = append(n.calendar.days, stampIn(rest))
		case tagBeginning:
			n.calendar.beginnings = append(n.calendar.beginnings, stampIn(rest))
		case tagMark:
			err = n.span.extend(rest)
		case tagMember:
			if n.member != "" {
				err = fault.Input("several fields have dates: %.60q%s", []string{n.member, string(rest)}, nameTheField)
			}
			n.member = string(rest)
		case tagCounted:
			written, columns := cutHead(rows.Key())
			err = n.count(written, columns, rows.Count(), emit)
		case tagSettled:
			if start, columns := cutHead(rows.Key()); n.Distinct == "" {
				n.add(start, columns, rows.Count(), emit)
			} else {
				n.countValue(start, columns, emit)
			}
		case tagEarlier:
			err = n.addEarlier(rest, rows.Count(), emit)
		}
	}
	return err
}

func (n *namer) count(stamp datetext.Stamp, columns []byte, count int64, emit *tally.Emitter) error {
	if stamp != n.stamp {
		read, err := n.orders.read(stamp)
		if err != nil {
			return err
		}
		year := n.Year
		if year != 0 && datetext.Date(0, read.Month(), read.Day()) < n.beginning() {
			year++
		}
		n.stamp = stamp
		if n.start, err = n.periodOf(n.inYear(read, year)); err != nil {
			return err
		}
	}
	if n.start == 0 {
		return nil
	}
	if n.Distinct != "" { // a key without a value counts values, and an empty one is none
		n.unsettled, count = n.unsettled.with(n.start), int64(min(len(n.valueIn(columns)), 1))
	}
	n.add(n.start, columns, count, emit)
	return nil
}

func (n *namer) addEarlier(key []byte, count int64, emit *tally.Emitter) error {
	var group []byte
	if n.Group != "" {
		key, group = tally.CutColumn(key)
	}
	period, start := datetext.ParseKey(string(key))
	if period != n.By && string(n.By.AppendKey(nil, start)) != string(key) || n.Distinct != "" {
		return fault.Input("the earlier count of %.60q cannot be added: it must be of a %s, and not of distinct values", key, n.By)
	}
	n.add(start, group, count, emit)
	return nil
}

func (n *namer) add(start datetext.Stamp, columns []byte, count int64, emit *tally.Emitter) {
	n.key = n.appendKey(n.key[:0], start, columns)
	emit.Add(n.key, count)
	if !n.Fill {
		return
	}
	if n.Distinct != "" { // the value is left out
		columns = columns[:len(columns)-len(n.valueIn(columns))]
	}
	n.extents.extend(columns, start)
}

// inYear gives a stamp without a year one, or for 29 February whichever of the log's two has that day.
func (r *rules) inYear(stamp datetext.Stamp, year int) datetext.Stamp {
	if stamp.Year() != 0 || year == 0 {
		return stamp
	}
	return cmp.Or(stamp.InYear(year), stamp.InYear(r.Year), stamp.InYear(r.Year+1))
}

// periodOf returns the start of a stamp's period, or 0 if the stamp is outside the range.
func (r *rules) periodOf(stamp datetext.Stamp) (datetext.Stamp, error) {
	if r.zone != nil && stamp.HasTime() {
		var err error
		if stamp, err = r.convert(stamp); err != nil {
			return 0, err
		}
	}
	if minute := Minute.Start(stamp); minute < r.since || minute >= r.until {
		return 0, nil
	}
	return r.By.Start(stamp), nil
}

func (r *rules) appendKey(key []byte, start datetext.Stamp, columns []byte) []byte {
	if start != r.named {
		r.named, r.name = start, r.By.AppendKey(r.name[:0], start)
	}
	if !r.hasColumns() {
		return append(key, r.name...)
	}
	return append(tally.AppendColumn(key, r.name), columns...)
}

// rejection is the pass that sets the lines without a date apart, in their order.
type rejection struct{}

func (rejection) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: tally.Schema{Name: "rejects", Options: from.Options, Ranked: true, Records: true}, Into: tally.SamePart, AnyOrder: true}
}

func (r rejection) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return r, nil }

func (rejection) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() {
		if key := rows.Key(); key[0] == tagRejected {
			emit.Rank(binary.BigEndian.Uint64(key[1:]), nil, key[1+8:], rows.Count())
		}
	}
	return nil
}
