//go:build !amd64 || purego

package scan

func mark(text []byte, base uint32, what target, inWord bool, out []uint32) int {
	return markPortable(text, base, what, inWord, out)
}

// IndexNumber returns where text first has four digits or colons in a row, as in
// a year or a time of day, or -1.
func IndexNumber(text []byte) int { return indexNumberPortable(text) }
