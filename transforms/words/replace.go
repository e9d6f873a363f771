package words

import "unicode/utf8"

// appendReplaced replaces invalid UTF-8 as Java does: a lead byte and as many bytes
// as still fit its sequence become one U+FFFD, and so does a whole surrogate.
func appendReplaced(dst, text []byte) []byte {
	for len(text) > 0 {
		c, size := utf8.DecodeRune(text)
		if c == utf8.RuneError && size == 1 {
			size = brokenLength(text)
		}
		dst, text = utf8.AppendRune(dst, c), text[size:]
	}
	return dst
}

func brokenLength(text []byte) int {
	lead := text[0]
	if lead < 0xe0 || lead > 0xf4 {
		return 1
	}
	low, high := byte(0x80), byte(0xbf)
	switch lead {
	case 0xe0:
		low = 0xa0
	case 0xf0:
		low = 0x90
	case 0xf4:
		high = 0x8f
	}
	size := 1
	for size < min(len(text), 3) && low <= text[size] && text[size] <= high {
		size, low, high = size+1, 0x80, 0xbf
	}
	return size
}
