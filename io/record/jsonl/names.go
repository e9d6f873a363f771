package jsonl

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
)

// names are those of the members that are looked for in one object.
type names []name

type name struct {
	text string
	// tail is the last eight bytes of the name in its quotes, or as many as mask has.
	tail, mask uint64
	// fields holds those whose path ends here, and within what is looked for in the member's value.
	fields []int
	within names
	sieve  sieve
}

// unwanted stands for each member in which nothing is looked for.
var unwanted = &name{}

// namesOf returns what to look for in a record. A dot may part two names, or be within one.
func namesOf(fields []string) names {
	byPrefix := map[string]names{}
	var under func(prefix string) names
	under = func(prefix string) names {
		if known, ok := byPrefix[prefix]; ok {
			return known
		}
		var all names
		for field, path := range fields {
			rest, ok := strings.CutPrefix(path, prefix)
			for end := 0; ok && end <= len(rest); end++ {
				if end == len(rest) {
					n := all.add(rest)
					n.fields = append(n.fields, field)
				} else if rest[end] == '.' {
					all.add(rest[:end]).lookFor(under(prefix + rest[:end+1]))
				}
			}
		}
		byPrefix[prefix] = all
		return all
	}
	return under("")
}

func (n *name) lookFor(within names) { n.within, n.sieve = within, within.sieve() }

func (all *names) add(text string) *name {
	if known := all.decoded([]byte(text)); known != nil {
		return known
	}
	var tail, mask [8]byte
	for i, quoted := 1, `"`+text+`"`; i <= min(len(quoted), len(tail)); i++ {
		tail[len(tail)-i], mask[len(mask)-i] = quoted[len(quoted)-i], 0xff
	}
	n := name{text: text, tail: binary.LittleEndian.Uint64(tail[:]), mask: binary.LittleEndian.Uint64(mask[:])}
	if strings.ContainsAny(text, `"\`) { // it is never written without escapes
		n.tail, n.mask = 1, 0
	}
	*all = append(*all, n)
	return &(*all)[len(*all)-1]
}

func (all names) decoded(text []byte) *name {
	if at := slices.IndexFunc(all, func(n name) bool { return n.text == string(text) }); at >= 0 {
		return &all[at]
	}
	return nil
}

// A sieve has a bit for each name that is looked for, which the two bytes before its closing quote pick.
type sieve uint64

func bitOf(lastTwo uint16) sieve { return 1 << (uint32(lastTwo) * 0x9e3779b9 >> 26) }

func (all names) sieve() (s sieve) {
	for _, n := range all {
		if s |= bitOf(uint16(n.tail >> 40)); n.text == "" {
			return math.MaxUint64
		}
	}
	return s
}

// refuses reports whether four bytes are the end of an unwanted name, its quote and its colon.
func (s sieve) refuses(end uint32) bool { return end>>16 == ':'<<8|'"' && s&bitOf(uint16(end)) == 0 }

// skipOthers returns the first of the marks from i on that is not the colon of a plainly unwanted name. It
// does not see escapes, so the mark before i must not be that of a string which has any.
func (s sieve) skipOthers(text []byte, marks []uint32, i int) int {
	for ; uint(i) < uint(len(marks)); i++ {
		from := int(marks[i]) - 3
		if from < 0 || !s.refuses(binary.LittleEndian.Uint32(text[from:from+4])) {
			break
		}
	}
	return i
}

// endingAt returns the name that text ends with, in quotes and without escapes. Its last eight
// bytes are tail.
func (all names) endingAt(text []byte, tail uint64) *name {
	for i := range all {
		n := &all[i]
		if tail&n.mask != n.tail {
			continue
		}
		if open := len(text) - len(n.text) - 2; len(n.text) <= 6 || open >= 0 && text[open] == '"' && string(text[open+1:len(text)-1]) == n.text {
			return n
		}
	}
	return nil
}
