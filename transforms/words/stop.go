package words

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/beamtally/beamtally/io/record/scan"
)

// stopWords is a set that takes little more memory than its text, and that goroutines share.
type stopWords struct {
	text []byte
	// words is sorted.
	words []scan.Span
}

func (s *stopWords) has(word []byte) bool {
	at := sort.Search(len(s.words), func(i int) bool { return string(s.words[i].In(s.text)) >= string(word) })
	return at < len(s.words) && string(s.words[at].In(s.text)) == string(word)
}

// lastStopWords holds the set of the latest job, so that each of its goroutines need not make one.
var lastStopWords struct {
	sync.Mutex
	params Params
	set    *stopWords
}

// stopWordsOf tokenizes them with a refiner that has none yet.
func stopWordsOf(r *refiner) *stopWords {
	last, p := &lastStopWords, r.params
	last.Lock()
	defer last.Unlock()
	same := p.Tokenizer == last.params.Tokenizer && p.IgnoreCase == last.params.IgnoreCase && p.ReplaceInvalid == last.params.ReplaceInvalid
	if last.set != nil && same && slices.Equal(p.StopWords, last.params.StopWords) {
		return last.set
	}
	set, scanner := &stopWords{}, &scan.Scanner{}
	for _, text := range p.StopWords {
		r.eachIn([]byte(text), scanner, func(word []byte) {
			set.words = append(set.words, scan.Span{Start: uint32(len(set.text)), End: uint32(len(set.text) + len(word))})
			set.text = append(set.text, word...)
		})
	}
	slices.SortFunc(set.words, func(a, b scan.Span) int { return bytes.Compare(a.In(set.text), b.In(set.text)) })
	p.StopWords = slices.Clone(p.StopWords)
	last.params, last.set = p, set
	return set
}

// digestOf stands for stop words in a schema, which travels with every element.
func digestOf(words []string) string {
	if len(words) == 0 {
		return ""
	}
	hash := sha256.New()
	var line []byte
	for _, word := range words {
		line = append(append(line[:0], word...), '\n')
		hash.Write(line)
	}
	return fmt.Sprintf("sha256:%.16x", hash.Sum(nil))
}
