package dates

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/jsonl"
)

const nameTheField = "\nName the one that is meant with dates.Params.FieldName"

// pickColumn returns the only column of a table whose first values are dates and nothing else. In JSON a
// usual name comes before that, and what the first records leave open is settled for each record.
func (p Params) pickColumn(sample record.Sample) (int, error) {
	r, err := p.compile()
	if err != nil {
		return 0, err
	}
	columns := sample.Columns
	var dated []string
	picked := -1
	for i, name := range columns {
		isTime := func(row []string) bool { return i < len(row) && r.findInValue([]byte(row[i])) != 0 }
		if sample.Open && datetext.IsTimeKey([]byte(name)) && slices.ContainsFunc(sample.Rows, isTime) {
			return i, nil
		}
		// A few damaged values must not hand the choice to another column.
		dates, others := r.datesIn(sample.Rows, i)
		if dates > others {
			dated = append(dated, name)
		}
		if dates > 0 && others == 0 {
			picked = i
		}
	}
	switch {
	case sample.Open && (picked < 0 || len(dated) > 1):
		return -1, nil
	case picked < 0:
		return 0, fault.Input("no field has only dates, such as %s; the fields are %.60q%s, and its spelling with dates.Params.Format",
			cmp.Or(p.Format, datetext.Examples), columns[:min(len(columns), 50)], nameTheField)
	case len(dated) > 1:
		return 0, fault.Input("several fields have dates: %.60q%s", dated, nameTheField)
	}
	return picked, nil
}

// datesIn counts the dates in a column, and its other values, until those are far ahead.
func (r *rules) datesIn(rows [][]string, column int) (dates, others int) {
	const farAhead = 20
	for _, row := range rows {
		switch {
		case others > dates+farAhead:
			return dates, others
		case column >= len(row) || record.IsNull(row[column]):
		case r.finder.FindWhole([]byte(row[column])) != 0:
			dates++
		default:
			others++
		}
	}
	return dates, others
}

// findInObject returns the date of a line that starts like a JSON object. It is in the first member
// with a usual name or, failing that, in the only member that is a date.
func (c *counter) findInObject(line []byte) (stamp datetext.Stamp) {
	var name []byte
	isObject := jsonl.EachMember(line, func(member, value []byte) bool {
		if datetext.IsTimeKey(member) {
			name, stamp = member, c.findInValue(c.unquote(value))
		}
		return stamp == 0
	})
	if !isObject {
		return c.finder.Find(line, len(line))
	}
	if stamp == 0 {
		name, stamp = c.findOnlyDate(line)
	}
	if stamp != 0 && (string(name) != c.member || c.file == 0) {
		c.useMember(string(name))
	}
	return stamp
}

// useMember notes that a date was taken from a member. Only those with usual names may differ.
func (c *counter) useMember(name string) {
	if c.final {
		return
	}
	c.member = name
	c.emit.Used(name)
	if !datetext.IsTimeKey([]byte(name)) {
		c.emit.Add(append([]byte{tagMember}, name...), 0)
	}
}

func (c *counter) findOnlyDate(object []byte) (name []byte, stamp datetext.Stamp) {
	jsonl.EachMember(object, func(member, value []byte) bool {
		var found datetext.Stamp
		if value[0] == '"' {
			found = c.finder.FindWhole(c.unquote(value))
		}
		if found != 0 && stamp != 0 {
			c.fail("several fields have dates: %.60q%s", [][]byte{name, member}, nameTheField)
		}
		if found != 0 {
			name, stamp = member, found
		}
		return true
	})
	return name, stamp
}

// unquote is valid until the next call. For an object, as in {"$date": "..."}, it is that as it is written.
func (c *counter) unquote(value []byte) []byte {
	if value[0] != '"' {
		return value
	}
	value = value[1 : len(value)-1]
	if len(value) > 100 || bytes.IndexByte(value, '\\') < 0 {
		return value
	}
	c.value = jsonl.AppendDecoded(c.value[:0], value)
	return c.value
}
