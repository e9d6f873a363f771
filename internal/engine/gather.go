package engine

import (
	"encoding/binary"
	"unsafe"

	"github.com/beamtally/beamtally/io/record/scan"
)

const (
	// maxGroup is how many entries stay in the second-level cache with their keys.
	maxGroup   = 8192
	gatherRoom = 128 * maxGroup
	// A longer key takes more time to copy than to find again.
	longestGathered = 256
	// Within fewer bytes, the processor remembers where each page is.
	leastScattered = 4 << 20
)

// gather copies the keys of a group, with their headers, into the store's spare capacity, as far as that goes.
// The sort and the encoder look at a key several times. Among keys that are scattered over
// thousands of pages, each look would wait for the processor to translate its address again.
func (s *store) gather(entries []entry) {
	if len(s.bytes) < leastScattered {
		return
	}
	const ahead = 5 * prefetchBatch
	for i := 0; i < min(ahead, len(entries)); i += prefetchBatch {
		s.prefetchKeys(entries[i:])
	}
	header := uint32(keyHeader + oneIf(s.payloads)*(payloadAt-keyHeader))
	all, end := s.bytes[:cap(s.bytes)], uint32(len(s.bytes))
	for i := range entries {
		if i%prefetchBatch == 0 && i+ahead < len(entries) {
			s.prefetchKeys(entries[i+ahead:])
		}
		e := &entries[i]
		if size := header + e.size; e.size <= longestGathered && int(end+size)+storeSlack <= len(all) {
			copyWide(all[end:end+size], all[e.offset-header:])
			e.offset, end = end+header, end+size
		}
	}
}

// copyWide fills dst, which is not empty, in steps of a fixed size. Both slices must have a step of spare capacity.
func copyWide(dst, src []byte) {
	type step [3][16]byte
	to, from := unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0])
	for at := 0; at < len(dst); at += int(unsafe.Sizeof(step{})) {
		to, from := (*step)(unsafe.Add(to, at)), (*step)(unsafe.Add(from, at))
		to[0] = from[0]
		to[1] = from[1]
		to[2] = from[2]
	}
}

// prefetchKeys starts loading the headers, first bytes and ends of the first few keys.
func (s *store) prefetchKeys(entries []entry) {
	var starts, ends [prefetchBatch]uint32
	n := min(len(entries), prefetchBatch)
	for i, e := range entries[:n] {
		starts[i], ends[i] = e.offset-keyHeader, e.offset+e.size
	}
	base := unsafe.Pointer(unsafe.SliceData(s.bytes))
	prefetch(base, starts[:n], keyHeader+scan.Overcopy-1)
	// The wide copy of a key's last bytes, or of the payload after it, reads that far.
	prefetch(base, ends[:n], lengthAt+scan.Overcopy-1)
}

// prefetchPayloads starts loading the first four cache lines of some keys' payloads.
func (s *store) prefetchPayloads(entries []entry) {
	var starts, middles [prefetchBatch]uint32
	last := uint32(max(len(s.bytes)-cacheLine, 0))
	for i, e := range entries[:prefetchBatch] {
		at := binary.LittleEndian.Uint32(s.bytes[e.offset-payloadAt:e.offset]) - lengthAt
		// Without assembly, a prefetch is a real load.
		starts[i], middles[i] = min(at, last), min(at+2*cacheLine, last)
	}
	base := unsafe.Pointer(unsafe.SliceData(s.bytes))
	prefetch(base, starts[:], cacheLine)
	prefetch(base, middles[:], cacheLine)
}
