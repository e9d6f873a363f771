package scan

import (
	"math/bits"
	"slices"
)

// Stride is the number of bytes that one bit mask describes.
const Stride = stride

// Chunk is how much text to classify at a time, for its masks to stay in the first-level cache.
const Chunk = chunk

// Masks describes 64 bytes of text. For each class, it has a bit for each byte that is in it.
type Masks [4]uint64

// Classes is up to four sets of bytes to look for.
type Classes struct {
	// A byte is in a class if the entries for its two nibbles share one of the class's bits.
	low, high [16]byte
	bits      [4]uint32
	// spread has, for each byte, the lowest bit of each quarter set if it is in that class.
	spread [256]uint32
}

// NewClasses returns the classes with the given members. Each takes a bit for each different set of
// low nibbles that its high nibbles have, and there are eight bits in all.
func NewClasses(members ...string) *Classes {
	c, used := &Classes{}, 0
	for class, set := range members {
		var lows [16]uint16
		for _, member := range []byte(set) {
			lows[member>>4] |= 1 << (member & 0xf)
			c.spread[member] |= 1 << (8 * class)
		}
		bitOf := map[uint16]byte{0: 0}
		for high, low := range lows {
			if _, known := bitOf[low]; !known {
				bitOf[low], used = 1<<used, used+1
			}
			c.high[high] |= bitOf[low]
			c.bits[class] |= uint32(bitOf[low]) * 0x01010101
			for rest := low; rest != 0; rest &= rest - 1 {
				c.low[bits.TrailingZeros16(rest)] |= bitOf[low]
			}
		}
	}
	if used > 8 {
		panic("scan: the classes need more than eight bits")
	}
	return c
}

// Classify returns the masks of text, in the memory of dst.
func (c *Classes) Classify(dst []Masks, text []byte) []Masks {
	whole := len(text) / stride
	dst = slices.Grow(dst[:0], whole+1)[:whole+1]
	c.classify(text[:whole*stride], dst)
	rest := text[whole*stride:]
	if len(rest) == 0 {
		return dst[:whole]
	}
	var tail [stride]byte
	copy(tail[:], rest)
	c.classify(tail[:], dst[whole:])
	for class := range dst[whole] {
		dst[whole][class] &= 1<<len(rest) - 1
	}
	return dst
}

func (c *Classes) classifyPortable(text []byte, dst []Masks) {
	for i := range len(text) / stride {
		var m Masks
		for at := stride - 8; at >= 0; at -= 8 {
			b, s := (*[8]byte)(text[i*stride+at:]), &c.spread
			eight := uint64(s[b[0]] | s[b[1]]<<1 | s[b[2]]<<2 | s[b[3]]<<3 | s[b[4]]<<4 | s[b[5]]<<5 | s[b[6]]<<6 | s[b[7]]<<7)
			m[0], m[1], m[2], m[3] = m[0]<<8|eight&0xff, m[1]<<8|eight>>8&0xff, m[2]<<8|eight>>16&0xff, m[3]<<8|eight>>24
		}
		dst[i] = m
	}
}

// AppendPositions appends base plus the number of each bit that is set in masks.
func AppendPositions(dst []uint32, masks []uint64, base uint32) []uint32 {
	dst = slices.Grow(dst, len(masks)*stride+overrun)
	return dst[:len(dst)+positions(masks, base, dst[len(dst):cap(dst)])]
}

func positionsPortable(masks []uint64, base uint32, out []uint32) (n int) {
	for i, mask := range masks {
		n = storePositions(out, n, mask, base+uint32(i)*stride)
	}
	return n
}

// Between returns a mask that changes at each bit of toggles, such as quotes. It starts as the top
// bit of before is.
func Between(toggles, before uint64) uint64 {
	toggles ^= toggles << 1
	toggles ^= toggles << 2
	toggles ^= toggles << 4
	toggles ^= toggles << 8
	toggles ^= toggles << 16
	return toggles ^ toggles<<32 ^ uint64(int64(before)>>63)
}
