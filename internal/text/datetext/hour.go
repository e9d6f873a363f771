package datetext

import "bytes"

// FindInValue is Find for the whole value of a field. With Clock it is faster, since the next value is mostly in the
// same hour.
func (f *Finder) FindInValue(value []byte) Stamp {
	if !f.Clock || f.Pattern != nil {
		return f.Find(value, len(value))
	}
	minute, zone, ok := cutISOTime(value)
	h := &f.hour
	if ok && h.stamp != 0 && h.start == [minuteAt]byte(value) && bytes.Equal(zone, h.zone) {
		return h.stamp | Stamp(minute)
	}
	stamp := f.Find(value, len(value))
	if ok && stamp.HasTime() && stamp.Minute() == minute {
		h.stamp, h.start, h.zone = stamp.Truncate(Hours), [minuteAt]byte(value), append(h.zone[:0], zone...)
	}
	return stamp
}

const minuteAt = len("2024-03-09T10:")

// recentHour is what a value has meant, with what stood before its minutes and after its seconds.
type recentHour struct {
	stamp Stamp
	start [minuteAt]byte
	zone  []byte
}

// cutISOTime takes a value like 2024-03-09T10:30:00.5+01:00. The offset of a place would depend on the minute.
func cutISOTime(t text) (minute int, zone []byte, ok bool) {
	end := minuteAt + len("30:00")
	if len(t) < end || t[4] != '-' || t[7] != '-' || t[minuteAt-1] != ':' || t[minuteAt+2] != ':' ||
		t[minuteAt]-'0' > 5 || !isDigit(t[minuteAt+1]) || !isDigit(t[end-2]) || !isDigit(t[end-1]) {
		return 0, nil, false
	}
	if t.at(end) == '.' && isDigit(t.at(end+1)) {
		end = t.skipDigits(end + 1)
	}
	zone = t[end:]
	ok = len(zone) == 0 || len(zone) == 1 && zone[0] == 'Z' || len(zone) <= len("+01:00") && (zone[0] == '+' || zone[0] == '-')
	return int(t[minuteAt]-'0')*10 + int(t[minuteAt+1]-'0'), zone, ok
}
