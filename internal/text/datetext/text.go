package datetext

import (
	"bytes"
	"encoding/binary"
	"math"
)

// text is a line, with reads that are safe beyond either end.
type text []byte

func (t text) at(i int) byte {
	if uint(i) < uint(len(t)) {
		return t[i]
	}
	return 0
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c|0x20-'a' <= 'z'-'a' }

func (t text) has(i int, s string) bool {
	return t.at(i) == s[0] && len(t)-i >= len(s) && string(t[i:i+len(s)]) == s
}

// skipByte returns i+1 if c stands at i, and otherwise i.
func (t text) skipByte(i int, c byte) int {
	if t.at(i) == c {
		return i + 1
	}
	return i
}

// hasFold reports whether the lower-case word stands at i, in any case.
func (t text) hasFold(i int, word string) bool {
	for n := range len(word) {
		if t.at(i+n)|0x20 != word[n] {
			return false
		}
	}
	return true
}

// isOneOf reports whether t is one of some words, in any case.
func (t text) isOneOf(words []string) bool {
	for _, word := range words {
		if len(word) == len(t) && word[0]|0x20 == t[0]|0x20 && bytes.EqualFold(t, []byte(word)) {
			return true
		}
	}
	return false
}

// skip returns the end of the first of the strings that stands at i, or i.
func (t text) skip(i int, oneOf ...string) int {
	for _, s := range oneOf {
		if t.has(i, s) {
			return i + len(s)
		}
	}
	return i
}

// Word processors and locales put these between the parts of a date.
const noBreakSpace, narrowSpace = "\u00a0", "\u202f"

// skipSpace returns the end of the space of any kind at i, or i.
func (t text) skipSpace(i int) int {
	if t.at(i) < 0x80 {
		return t.skipByte(i, ' ')
	}
	return t.skip(i, noBreakSpace, narrowSpace)
}

func (t text) skipSpaces(i int) int {
	for next := t.skipSpace(i); next > i; next = t.skipSpace(i) {
		i = next
	}
	return i
}

// spacesBefore returns the start of the spaces that end at end.
func (t text) spacesBefore(end int) int {
	for {
		switch c := t.at(end - 1); {
		case c == ' ':
			end--
		case c < 0x80:
			return end
		case t.has(end-len(noBreakSpace), noBreakSpace):
			end -= len(noBreakSpace)
		case t.has(end-len(narrowSpace), narrowSpace):
			end -= len(narrowSpace)
		default:
			return end
		}
	}
}

func (t text) letterBefore(i int) bool { return isLetter(t.at(i - 1)) }

func (t text) skipDigits(i int) int {
	for isDigit(t.at(i)) {
		i++
	}
	return i
}

func (t text) skipLetters(i int) int {
	for isLetter(t.at(i)) {
		i++
	}
	return i
}

func (t text) value(start, end int) (n int) {
	for _, c := range t[start:end] {
		n = n*10 + int(c-'0')
	}
	return n
}

// eight returns the bytes from i, which is at most the length, as a little-endian
// word. Beyond the end they are zero.
func (t text) eight(i int) uint64 {
	if cap(t)-i < 8 {
		var padded [8]byte
		copy(padded[:], t[i:])
		return binary.LittleEndian.Uint64(padded[:])
	}
	// Shifting in two halves reaches 64 without a branch.
	half := uint(min(len(t)-i, 8)) * 4 & 63
	return binary.LittleEndian.Uint64(t[i:i+8]) &^ (math.MaxUint64 << half << half)
}

// noNumber is above any month, day or minute.
const noNumber = 0xff

// leadingNumber reads one or two digits from the low bytes of word, without a branch
// on which it is. Without a digit, the value is at least noNumber.
func leadingNumber(word uint64) (value int, size uint) {
	first, second := int(byte(word)-'0'), int(byte(word>>8)-'0')
	two := (second - 10) >> 63 // all ones for a digit
	return first + (first*9+second)&two | (9-first)>>63&noNumber, uint(1 - two)
}

// number is leadingNumber at i.
func (t text) number(i int) (value, end int) {
	value, size := leadingNumber(uint64(t.at(i)) | uint64(t.at(i+1))<<8)
	return value, i + int(size)
}

// numberBefore reads a whole number of one or two digits that ends at end. Where
// there is none, the value is 0.
func (t text) numberBefore(end int) (value, start int) {
	switch last := int(t.at(end-1) - '0'); {
	case last > 9:
		return 0, end
	case !isDigit(t.at(end - 2)):
		return last, end - 1
	case !isDigit(t.at(end - 3)):
		return int(t[end-2]-'0')*10 + last, end - 2
	}
	return 0, end
}

// dayBefore reads a day, perhaps with an ordinal's suffix, that ends at end.
func (t text) dayBefore(end int) (day, start int) {
	if t.has(end-len("º"), "º") {
		return t.numberBefore(end - len("º"))
	}
	if isLetter(t.at(end - 1)) {
		for _, suffix := range [...]string{"st", "nd", "rd", "th", "er"} {
			if t.hasFold(end-2, suffix) {
				return t.numberBefore(end - 2)
			}
		}
	}
	return t.numberBefore(end)
}

// gapBefore returns where the separator that ends at end starts: a slash or a
// dash, or any of a full stop, a comma and spaces, in that order.
func (t text) gapBefore(end int) int {
	if c := t.at(end - 1); c == '/' || c == '-' {
		return end - 1
	}
	end = t.spacesBefore(end)
	if t.at(end-1) == ',' {
		end--
	}
	if t.at(end-1) == '.' {
		end--
	}
	return end
}
