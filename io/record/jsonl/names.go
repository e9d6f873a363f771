package jsonl

import (
	"encoding/binary"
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
}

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
					all.add(rest[:end]).within = under(prefix + rest[:end+1])
				}
			}
		}
		byPrefix[prefix] = all
		return all
	}
	return under("")
}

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

// rulesOut reports whether a quoted name without escapes, whose last eight bytes are tail, is plainly not
// the only one that is looked for within n.
func (n *name) rulesOut(tail uint64) bool {
	return len(n.within) == 1 && tail>>56 == '"' && tail&n.within[0].mask != n.within[0].tail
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
