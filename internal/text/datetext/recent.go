package datetext

import (
	"encoding/binary"
	"math"
)

// recent is the last date that was read around an anchor: a year, a time of day or the
// start of the line. In a log the next line mostly has the same bytes there.
type recent struct {
	stamp Stamp
	// lead is how far before the anchor the date starts.
	lead int
	// The deciding bytes are t[anchor-reach:][:size]. If reach equals lead, they must
	// also start the line.
	reach, size  int
	words, masks [2]uint64
}

const recentSize = 16

// repeats reports whether the remembered bytes stand around anchor.
func (r *recent) repeats(t text, anchor int) bool {
	from := anchor - r.reach
	if from < 0 || from+r.size > len(t) || from+recentSize > cap(t) || r.reach == r.lead && from > 0 {
		return false
	}
	window := (*[recentSize]byte)(t[from : from+recentSize])
	low, high := binary.LittleEndian.Uint64(window[:]), binary.LittleEndian.Uint64(window[8:])
	return (low^r.words[0])&r.masks[0]|(high^r.words[1])&r.masks[1] == 0 && r.stamp != 0
}

// remember keeps a date that the bytes from just before its start up to end have
// decided alone.
func (r *recent) remember(t text, stamp Stamp, start, anchor, end int) {
	from := max(start-1, 0)
	if end-from > recentSize || end > len(t) {
		return
	}
	*r = recent{stamp: stamp, lead: anchor - start, reach: anchor - from, size: end - from}
	for i := range r.words {
		if left := r.size - 8*i; left > 0 {
			r.words[i], r.masks[i] = t.eight(from+8*i), math.MaxUint64>>(64-8*min(left, 8))
		}
	}
}

// endsSearch reports whether no rule looks beyond c when c borders on a date.
func endsSearch(c byte) bool { return c < 0x80 && !isLetter(c) && c-'-' > '9'-'-' }
