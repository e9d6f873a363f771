package scan

import (
	"encoding/binary"
	"math/bits"
)

// IndexDateNumber returns where text first has a number that a date can be found by,
// or -1. That is one of just four or eight digits, or an hour before its minutes.
func IndexDateNumber(text []byte) int { return indexDateNumber(text) }

func indexDateNumberPortable(text []byte) int {
	isDigit := func(i int) bool { return uint(i) < uint(len(text)) && text[i]-'0' <= 9 }
	for end := 0; ; {
		start := indexNumberRun(text, end)
		if start < 0 {
			return -1
		}
		for end = start; isDigit(end); {
			end++
		}
		switch size := end - start; {
		case size == 0:
			end++
		case size == 4, size == 8, size <= 2 && isDigit(end+1) && isDigit(end+2):
			return start
		}
	}
}

// indexNumberRun returns where, from at on, four digits or colons stand in a row.
func indexNumberRun(text []byte, at int) int {
	const wanted = 4
	for ; at+8 <= len(text); at += 8 - (wanted - 1) {
		word := binary.LittleEndian.Uint64(text[at:])
		found := within(word&lowBits, '0', ':') &^ word & highBits
		found &= found >> 8
		if found &= found >> 16; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for run := 0; at < len(text); at++ {
		if text[at]-'0' > ':'-'0' {
			run = 0
		} else if run++; run == wanted {
			return at + 1 - wanted
		}
	}
	return -1
}
