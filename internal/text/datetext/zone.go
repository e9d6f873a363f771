package datetext

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Zone is the time zone that a time was written with: none, an offset or a name.
type Zone uint16

const (
	// NoZone is that of a time that stands alone.
	NoZone Zone = 0
	// An offset is stored in minutes from utc, and a name as its index from firstName.
	utc       Zone = 2048
	firstName Zone = 4096
)

// Name returns the abbreviation that was written, or "".
func (z Zone) Name() string {
	if !z.IsName() {
		return ""
	}
	return zoneNames[z-firstName].name
}

// zone reads a zone after at most one space, and returns its bits of a stamp. Without a space, an
// offset counts only if attached is set. when is the time that it belongs to.
func (t text) zone(at int, attached bool, when Stamp) (bits Stamp, end int) {
	start := t.skipSpace(at)
	switch c := t.at(start); {
	case isSign(c):
		// After a space, something like -12 could be any number.
		zone, end := t.offset(start)
		unmistakable := end-start > len("+01") || end-start == len("+01") && (c == '+' || t[start+1] == '0')
		if zone != NoZone && (start == at && attached || start > at && unmistakable) {
			return bits.in(zone), end
		}
	case (c == '(' || c == '[') && t.at(start+1) != c:
		inner, end := t.zone(start+1, t.at(start+2) == '0' || t.skipDigits(start+2) > start+4 || t.at(start+4) == ':', when)
		if closing := t.at(end); inner.Zone() != NoZone && (closing == ')' || closing == ']') {
			return inner, end + 1
		}
	case isLetter(c):
		if bits, end := t.namedZone(start, start == at, when); bits != 0 {
			return bits, end
		}
	}
	return 0, at
}

func (t text) namedZone(start int, touches bool, when Stamp) (bits Stamp, end int) {
	end = t.skipLetters(start)
	if t.at(end) == '/' {
		return t.place(start, when)
	}
	name, zone := string(t[start:min(end, start+longestName+1)]), NoZone
	if isDigit(t.at(end)) || t.at(end) == '_' || t.at(end) == '=' {
		return 0, start
	}
	if name == "Z" || name == "UT" || name == "UTC" || name == "GMT" || name == "utc" || name == "gmt" || name == "z" && touches {
		zone = utc
	} else if i, ok := zoneByName()[name]; ok {
		zone = firstName + Zone(i)
	}
	if zone == NoZone {
		if t.skipUpper(start) == end && looksLikeZone(name) || t.isLongZoneName(start, end) {
			return unclear, end
		}
		return 0, start
	}
	// An offset after a name is more exact. After a space it must be whole, as in GMT +01:00.
	if offset, after := t.offset(t.skipSpace(end)); offset != NoZone && (t[end] != ' ' || after-end > len(" +01")) {
		return bits.in(offset), after
	}
	return bits.in(zone), end
}

const longestName = 5

// notZones are words of logs that end as the names of zones do.
var notZones = strings.Fields("GET PUT POST SET CRIT ALERT AUDIT START TEST PORT HOST EXIT INIT EVENT BOOT ROOT SENT OUT NET NOT " +
	"LIST WAIT RESET ABORT INPUT AGENT COUNT LIMIT PRINT QUIT TEXT REST CHAT EDIT GIT BOT MQTT NAT JWT FAULT MOUNT GRANT")

func looksLikeZone(name string) bool {
	if len(name) == 2 {
		return name == "ET" || name == "CT" || name == "MT" || name == "PT"
	}
	return len(name) <= longestName && len(name) > 2 && strings.HasSuffix(name, "T") && !slices.Contains(notZones, name)
}

// isLongZoneName reports whether a word starts one like Pacific Time or W. Europe Standard Time.
func (t text) isLongZoneName(start, end int) bool {
	const longest = len("Central European Standard Time")
	if t.skipUpper(start) != start+1 {
		return false
	}
	at := start + bytes.Index(t[start:min(start+longest, len(t))], []byte(" Time"))
	return at >= end && !isLetter(t.at(at+len(" Time"))) && (at == end && t[start:end].isOneOf(americanZones) || t.has(at-len("Standard"), "Standard") || t.has(at-len("Daylight"), "Daylight"))
}

var americanZones = []string{"eastern", "central", "mountain", "pacific"}

// place reads a name such as Europe/Paris, and gives it the offset that it has at when.
func (t text) place(start int, when Stamp) (bits Stamp, end int) {
	end = t.skipLetters(start)
	if !slices.Contains(continents, string(t[start:end])) {
		return 0, start
	}
	for c := t.at(end); isLetter(c) || isDigit(c) || c == '/' || c == '_' || c == '-' || c == '+'; c = t.at(end) {
		end++
	}
	location, day := locationOf(string(t[start:end])), when.Only()
	if location == nil || day == 0 || day.Year() == 0 {
		return unclear, end
	}
	_, seconds := day.Time(location).Zone()
	return bits.in(utc + Zone(seconds/60)), end
}

var continents = strings.Fields("Africa America Antarctica Arctic Asia Atlantic Australia Europe Indian Pacific Etc US Canada")

// locations holds those that exist, of which there are some hundreds.
var locations sync.Map

func locationOf(name string) *time.Location {
	if known, ok := locations.Load(name); ok {
		return known.(*time.Location)
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	locations.Store(name, location)
	return location
}

func isSign(c byte) bool { return (c-'+')&^('-'-'+') == 0 }

// offset reads +1, +01, +0100 or +01:00.
func (t text) offset(at int) (zone Zone, end int) {
	const farthest = 14
	sign := t.at(at)
	hours, end := t.clockNumber(at + 1)
	var minutes int
	if minutesAt := t.skipByte(end, ':'); isDigit(t.at(minutesAt)) && isDigit(t.at(minutesAt+1)) {
		minutes, end = t.clockNumber(minutesAt)
	}
	if hours > farthest || minutes > 59 || isDigit(t.at(end)) || !isSign(sign) {
		return NoZone, at
	}
	// Which sign comes cannot be predicted. The comma lies between the two.
	return utc + Zone((','-int(sign))*(hours*60+minutes)), end
}

// Instant returns the moment that s stands for. A time without a zone is in local. ok is false if
// several zones have the name that was written, and local does not settle which.
func (s Stamp) Instant(local *time.Location) (_ time.Time, ok bool) {
	zone, clock := s.Zone(), s.Time(time.UTC)
	switch {
	case zone == NoZone:
		return s.Time(local), true
	case !zone.IsName():
		return clock.Add(-time.Duration(int(zone)-int(utc)) * time.Minute), true
	}
	// A name means what it does in the local zone, if it is in use there.
	named := zoneNames[zone-firstName]
	offset, ok := offsetCalled(named.name, local, clock)
	if !ok && named.place != "" {
		offset, ok = offsetCalled(named.name, locationOf(named.place), clock)
	}
	if !ok {
		offset, ok = time.Duration(named.minutes)*time.Minute, named.minutes != ambiguous
	}
	return clock.Add(-offset), ok
}

// offsetCalled returns the offset that a place has under a name, around when its clocks show clock.
func offsetCalled(name string, place *time.Location, clock time.Time) (time.Duration, bool) {
	const day = 24 * time.Hour
	if place == nil {
		return 0, false
	}
	// Around a change of offset, only one of them gives this reading of the clock.
	for _, exactly := range []bool{true, false} {
		for _, shift := range []time.Duration{0, -day, day, -90 * day, 90 * day, -180 * day, 180 * day} {
			called, seconds := clock.Add(shift).In(place).Zone()
			offset := time.Duration(seconds) * time.Second
			if _, then := clock.Add(-offset).In(place).Zone(); called == name && (then == seconds || !exactly) {
				return offset, true
			}
		}
	}
	return 0, false
}

// IsName reports whether z is written as a name, and not as an offset.
func (z Zone) IsName() bool { return z >= firstName }
