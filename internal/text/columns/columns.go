// Package columns packs several values into one key. Keys sort as their columns do,
// one after another, and a column may hold any byte.
//
// The last column stands as it is, so a key of one column is just its value. Each
// other column ends with two zero bytes, and has 0xff after any zero of its own.
package columns

import "bytes"

const (
	end     = "\x00\x00"
	escaped = "\x00\xff"
)

// Append appends a column that is not the last one.
func Append(key, value []byte) []byte {
	for {
		zero := bytes.IndexByte(value, 0)
		if zero < 0 {
			return append(append(key, value...), end...)
		}
		key, value = append(append(key, value[:zero]...), escaped...), value[zero+1:]
	}
}

// Cut returns the first of several columns, and the key of the others.
func Cut(key []byte) (value, rest []byte) {
	value, rest, _ = bytes.Cut(key, []byte(end))
	if bytes.IndexByte(value, 0) >= 0 {
		value = bytes.ReplaceAll(value, []byte(escaped), []byte{0})
	}
	return value, rest
}

// Leading returns the start of key that holds its first n columns, if it has more.
func Leading(key []byte, n int) []byte {
	rest := key
	for range n {
		rest = Skip(rest)
	}
	return key[:len(key)-len(rest)]
}

// Skip returns key without the first of its several columns.
func Skip(key []byte) []byte {
	if len(key) >= len(end) && string(key[:len(end)]) == end {
		return key[len(end):]
	}
	_, rest, _ := bytes.Cut(key, []byte(end))
	return rest
}
