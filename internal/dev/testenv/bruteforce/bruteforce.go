// Package bruteforce finds near-duplicates in the plainest way, for tests and benchmarks to compare with.
package bruteforce

import (
	"strings"
	"unicode"
)

// A Set holds the shingles of a text.
type Set map[string]bool

// Shingles returns the runs of so many words, for a text in a script with spaces.
func Shingles(text string, width int) Set {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
	set := Set{}
	for i := 0; len(words) > 0 && (i == 0 || i+width <= len(words)); i++ {
		set[strings.Join(words[i:min(i+width, len(words))], " ")] = true
	}
	if len(words) == 0 {
		set[text] = true
	}
	return set
}

// Overlap returns the sizes of the intersection and of the union.
func (s Set) Overlap(other Set) (both, either int) {
	for shingle := range s {
		if other[shingle] {
			both++
		}
	}
	return both, len(s) + len(other) - both
}

// Similarity is Jaccard's.
func (s Set) Similarity(other Set) float64 {
	both, either := s.Overlap(other)
	return float64(both) / float64(either)
}

// Resemble reports, for each set, whether an earlier one that stays is at least so similar. stays is
// asked about each set in turn, with that answer.
func Resemble(sets []Set, threshold float64, stays func(index int, resembles bool) bool) []bool {
	resembles, holders := make([]bool, len(sets)), map[string][]int{}
	for i, set := range sets {
		shared := map[int]int{}
		for shingle := range set {
			for _, earlier := range holders[shingle] {
				shared[earlier]++
			}
		}
		for earlier, both := range shared {
			resembles[i] = resembles[i] || float64(both)/float64(len(set)+len(sets[earlier])-both) >= threshold
		}
		if !stays(i, resembles[i]) {
			continue
		}
		for shingle := range set {
			holders[shingle] = append(holders[shingle], i)
		}
	}
	return resembles
}
