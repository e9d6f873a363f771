//go:build !amd64 || purego

package scan

func mark(text []byte, base uint32, what target, inWord bool, out []uint32) int {
	return markPortable(text, base, what, inWord, out)
}

func indexDateNumber(text []byte) int { return indexDateNumberPortable(text) }

func (s *Set) mark(text []byte, base uint32, out []uint32) int {
	return s.markPortable(text, base, out)
}
