//go:build !amd64 || purego

package scan

const hasVector = false

func firstAVX2([]byte, *Classes) uint64 { panic("scan: there are no vectors") }

func mark(text []byte, base uint32, what target, inWord bool, out []uint32) int {
	return markPortable(text, base, what, inWord, out)
}

func indexDateNumber(text []byte) int { return indexDateNumberPortable(text) }

func (c *Classes) classify(text []byte, dst []Masks) { c.classifyPortable(text, dst) }

func positions(masks []uint64, base uint32, out []uint32) int {
	return positionsPortable(masks, base, out)
}

func (e *Escapes) decode(out, text []byte, stops []uint64, skip uint) (read, written int) {
	return e.decodePortable(out, text, stops, skip)
}

func markLineFeeds(text []byte, base uint32, out []uint32) int {
	return markLineFeedsPortable(text, base, out)
}
