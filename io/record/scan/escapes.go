package scan

import (
	"math/bits"
	"slices"
	"unsafe"
)

// Escapes says what some ASCII letters stand for after a backslash.
type Escapes struct {
	meaning [256]byte
	// These hold a letter and its meaning at the XOR of its two nibbles. Of two there, the first is kept.
	letters, meanings [16]byte
}

// NewEscapes returns those in which each letter stands for the byte at its index of meanings.
func NewEscapes(letters, meanings string) *Escapes {
	e := &Escapes{}
	for i := range e.letters {
		e.letters[i] = byte(i ^ 1) // which belongs elsewhere, and so matches nothing
	}
	for i, letter := range slices.Backward([]byte(letters)) {
		at := letter&0xf ^ letter>>4
		e.meaning[letter], e.letters[at], e.meanings[at] = meanings[i], letter, meanings[i]
	}
	return e
}

// Meaning returns what a letter stands for, or 0.
func (e *Escapes) Meaning(letter byte) byte { return e.meaning[letter] }

// DecodingRoom is the spare capacity that [Escapes.AppendDecoded] needs to go on.
const DecodingRoom = 3 * stride

// AppendDecoded decodes a string from a position of text on. stops has a bit for each backslash that starts an escape,
// and for the quote that ends the string. It stops at or before that quote, any escape that e lacks, and the end of
// dst's capacity, and returns where.
func (e *Escapes) AppendDecoded(dst, text []byte, stops []uint64, from int) (_ []byte, stopped int) {
	strides := min((len(text)-DecodingRoom-from)/stride, (cap(dst)-len(dst)-DecodingRoom)/stride+1)
	if strides <= 0 || cap(dst)-len(dst) < DecodingRoom {
		return dst, from
	}
	first := from / stride
	read, written := e.decode(dst[len(dst):cap(dst)], text[first*stride:], stops[first:first+strides], uint(from%stride))
	return dst[:len(dst)+written], first*stride + read
}

// decodePortable copies a fixed size each time, which takes no branch that depends on the text.
func (e *Escapes) decodePortable(out, text []byte, stops []uint64, skip uint) (read, written int) {
	for i, mask := range stops {
		source, target := (*[DecodingRoom]byte)(text[i*stride:]), (*[DecodingRoom]byte)(out[written:])
		// These two are within the arrays, and so below two strides.
		from, to := skip, uint(0)
		for mask = mask >> skip << skip; mask != 0; mask &= mask - 1 {
			stop := uint(bits.TrailingZeros64(mask))
			c := e.meaning[source[stop+1]]
			if source[stop] == '"' || c == 0 {
				return i*stride + int(from), written + int(to)
			}
			copyStride(target[to%(2*stride):], source[from%(2*stride):])
			to += stop - from
			target[to%(2*stride)] = c
			from, to = stop+2, to+1
		}
		copyStride(target[to%(2*stride):], source[from%(2*stride):])
		skip, written = max(from, stride)-stride, written+int(to+stride-min(from, stride))
	}
	return len(stops)*stride + int(skip), written
}

func copyStride(to, from []byte) {
	t, f := (*[4][16]byte)(unsafe.Pointer((*[stride]byte)(to))), (*[4][16]byte)(unsafe.Pointer((*[stride]byte)(from)))
	t[0] = f[0]
	t[1] = f[1]
	t[2] = f[2]
	t[3] = f[3]
}
