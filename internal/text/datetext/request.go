package datetext

import (
	"encoding/binary"
	"math/bits"

	"github.com/beamtally/beamtally/io/record/scan"
)

// A request is what mostly follows the address in a web server's line.
type request [len("- - [09/Mar/2024:10:00:00 +0000]")]byte

// These are places in a request.
const (
	requestYear  = len("- - [09/Mar/")
	requestClock = requestYear + len("2024:")
	requestZone  = requestClock + len("10:00:00")
)

// recentRequest is the last that was read. The next ones mostly differ only in their time of day.
type recentRequest struct {
	request
	// stamp has all but the hour and the minute.
	stamp Stamp
}

// findInRequests is FindEach up to a line that is not an address and a request. It returns where that is.
func (f *Finder) findInRequests(all []byte, lines []scan.Span, stamps []Stamp) int {
	last := &f.request
	for i, line := range lines {
		r := text(line.In(all)).afterAddress()
		if r == nil {
			return i
		}
		differs := func(at int) uint64 { return r.word(at) ^ last.word(at) }
		if differs(0)|differs(8)|differs(requestClock-8) != 0 || f.Clock && differs(requestZone-1)>>8 != 0 {
			*last = recentRequest{*r, r.read(f.Clock)}
		}
		stamp := last.stamp
		if f.Clock {
			stamp |= fullClock(r[requestClock:])
		}
		if last.stamp == 0 || stamp.HasTime() != f.Clock {
			return i
		}
		stamps[i] = stamp
	}
	return len(lines)
}

func (r *request) word(at int) uint64 { return binary.LittleEndian.Uint64(r[at:]) }

// read returns the day, with the zone if that is wanted, or 0 if r has another form.
func (r *request) read(withZone bool) Stamp {
	t := text(r[:])
	year := t.year(requestYear)
	if !t.has(0, "- - [") || !isUsual(year) {
		return 0
	}
	date := t.endingInYear(year, requestYear)
	if date.stamp == 0 || !t.isCommonLog(date) {
		return 0
	}
	if !withZone {
		return date.stamp
	}
	zone, end := t.offset(requestZone + 1)
	if t[requestZone] != ' ' || end != len(t)-1 {
		return 0
	}
	return date.stamp.in(zone)
}

// afterAddress returns the bytes that follow an address such as 10.0.0.1 and a space, or nil. No date fits in such
// an address, since it has no colon and no four digits in a row.
func (t text) afterAddress() *request {
	const longest = len("255.255.255.255")
	if len(t) <= longest+len(request{}) {
		return nil
	}
	low, high := binary.LittleEndian.Uint64(t), binary.LittleEndian.Uint64(t[8:])
	size := bits.TrailingZeros(highBits(outsideNumbers(low))|highBits(outsideNumbers(high))<<8|1<<longest) & longest
	// Of an address's bytes, only digits have this bit.
	digits := (highBits(low<<3) | highBits(high<<3)<<8) & (1<<size - 1)
	if pairs := digits & (digits >> 1); pairs&(pairs>>2) != 0 || t[size] != ' ' {
		return nil
	}
	return (*request)(t[size+1:])
}

const eachByte = 0x0101010101010101

// highBits gathers the high bit of each byte.
func highBits(word uint64) uint { return uint(word >> 7 & eachByte * 0x0102040810204080 >> 56) }
