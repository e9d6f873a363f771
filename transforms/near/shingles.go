package near

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/beamtally/beamtally/io/record/scan"
)

// wordBytes are those of a plain text's words.
var wordBytes = func() *scan.Classes {
	members := []byte("0123456789abcdefghijklmnopqrstuvwxyz")
	for c := range byte(0x80) {
		members = append(members, 0x80+c)
	}
	return scan.NewClasses(string(members))
}()

// A shingled is a text taken apart.
type shingled struct {
	plain []byte
	// bounds holds the start and the end of each word.
	bounds []uint32
	// codes has one for each word. That of a word of up to eight bytes is the word itself. That of a
	// longer one is a hash, with zero as its low byte.
	codes []uint64
	// hashes has one for each shingle, whose number of words is width. A short text is one shingle.
	hashes []uint64
	width  int
}

// A shingler takes texts apart, for one goroutine.
type shingler struct {
	width int
	plainer
	masks []scan.Masks
}

const codeSize = 8

func (s *shingler) read(t *shingled, text []byte) {
	t.plain = slices.Grow(s.appendPlain(t.plain[:0], text), codeSize)
	s.findWords(t)
	t.findCodes()
	t.hashShingles(s.width)
}

func (s *shingler) findWords(t *shingled) {
	var edges [scan.Chunk / scan.Stride]uint64
	t.bounds = t.bounds[:0]
	for at, inWord := 0, uint64(0); at < len(t.plain); at += scan.Chunk {
		s.masks = wordBytes.Classify(s.masks, t.plain[at:min(at+scan.Chunk, len(t.plain))])
		for i := range s.masks {
			word := s.masks[i][0]
			edges[i], inWord = word^(word<<1|inWord), word>>63
		}
		t.bounds = scan.AppendPositions(t.bounds, edges[:len(s.masks)], uint32(at))
	}
	if len(t.bounds)%2 == 1 {
		t.bounds = append(t.bounds, uint32(len(t.plain)))
	}
}

func (t *shingled) findCodes() {
	text, bounds := t.plain[:len(t.plain)+codeSize], t.bounds
	codes := slices.Grow(t.codes[:0], len(bounds)/2)[:len(bounds)/2]
	for i := range codes {
		start, end := uint(bounds[2*i]), uint(bounds[2*i+1])
		code := binary.LittleEndian.Uint64(text[start : start+codeSize])
		if size := end - start; size <= codeSize {
			codes[i] = code & (math.MaxUint64 >> ((64 - 8*size) % 64))
		} else {
			codes[i] = hashOf(text[start:end]) << 8
		}
	}
	t.codes = codes
}

// hashShingles rolls a hash over the words: each is turned a little further for every word after it.
func (t *shingled) hashShingles(width int) {
	const turn = 7
	t.width = min(width, len(t.codes))
	var hash uint64
	for _, code := range t.codes[:t.width] {
		hash = bits.RotateLeft64(hash, turn) ^ mix(code)
	}
	t.hashes = t.hashes[:0]
	if t.width == 0 {
		return
	}
	entering, whole := t.codes[t.width:], turn*t.width
	t.hashes = slices.Grow(append(t.hashes, hash), len(entering))[:len(entering)+1]
	leaving, hashes := t.codes[:len(entering)], t.hashes[1:][:len(entering)]
	for i, code := range entering {
		hash = bits.RotateLeft64(hash, turn) ^ (mix(code) ^ bits.RotateLeft64(mix(leaving[i]), whole))
		hashes[i] = hash
	}
}

// sameWords returns how many words in a row are the same, from two places on. It compares the words
// themselves, so that no hash decides.
func (t *shingled) sameWords(i int, other *shingled, j, most int) int {
	most = min(most, len(t.codes)-i, len(other.codes)-j)
	theirs := other.codes[j : j+most]
	for n, code := range t.codes[i : i+most] {
		if code != theirs[n] || byte(code) == 0 && !bytes.Equal(t.word(i+n), other.word(j+n)) {
			return n
		}
	}
	return most
}

func (t *shingled) word(i int) []byte { return t.plain[t.bounds[2*i]:t.bounds[2*i+1]] }

// The seeds are fixed, so that every run finds the same pairs. They are the fractions of the golden
// ratio and of the square root of 3.
const (
	oddGoldenRatio = 0x9e3779b97f4a7c15
	oddRootOfThree = 0xbb67ae8584caa73b
)

func mix(n uint64) uint64 {
	high, low := bits.Mul64(n^oddRootOfThree, oddGoldenRatio)
	return high ^ low
}

func hashOf(text []byte) uint64 {
	hash := uint64(len(text))
	if len(text) < codeSize {
		var padded [codeSize]byte
		copy(padded[:], text)
		text = padded[:]
	}
	last := binary.LittleEndian.Uint64(text[len(text)-codeSize:])
	for ; len(text) > codeSize; text = text[codeSize:] {
		hash = mix(hash ^ binary.LittleEndian.Uint64(text))
	}
	return mix(hash ^ last)
}
