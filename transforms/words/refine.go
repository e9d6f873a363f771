package words

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	uax29 "github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"

	"github.com/beamtally/beamtally/internal/text/fold"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/transforms/tally"
)

func (p Params) refines() bool {
	return p.segments() || p.IgnoreCase || p.ReplaceInvalid || len(p.StopWords) > 0
}

func (p Params) segments() bool {
	return p.Tokenizer == Unicode || dictionaries[p.Tokenizer] != nil
}

// refiner turns a token, which lies between Hadoop's delimiters, into the words
// that Params asks for. As a tally.Rewriter, it sees only the distinct tokens.
type refiner struct {
	tokens
	params    Params
	stopWords *stopWords
	segments  *uax29.Iterator[[]byte]
	// byRules is set for UAX 29, and dictionary where that is not enough.
	byRules    bool
	dictionary Dictionary

	// emit, if set, gets the warnings about a token that has occurred count times.
	emit  *tally.Emitter
	count int64

	replaced, plain, composed, masked, folded []byte
}

func newRefiner(params Params) (_ *refiner, err error) {
	r := &refiner{params: params, stopWords: &stopWords{}, segments: uax29.FromBytes(nil), byRules: params.segments()}
	if load := dictionaries[params.Tokenizer]; load != nil {
		if r.dictionary, err = load(); err != nil {
			return nil, fmt.Errorf("loading the %s dictionary: %w", params.Tokenizer, err)
		}
	}
	if len(params.StopWords) > 0 {
		r.stopWords = stopWordsOf(r)
	}
	return r, nil
}

func (r *refiner) Rewrite(token []byte, count int64, emit *tally.Emitter) {
	r.emit, r.count = emit, count
	r.each(token, func(word []byte) { emit.Add(word, count) })
}

func (r *refiner) eachIn(text []byte, scanner *scan.Scanner, use func(word []byte)) {
	if r.params.Tokenizer == None && len(text) > 0 {
		r.each(text, use)
		return
	}
	for found := range scanner.Words(text) {
		for _, token := range found {
			r.each(token.In(text), use)
		}
	}
}

func (r *refiner) each(token []byte, use func(word []byte)) {
	r.eachOrStop(token, func(word []byte) {
		if !r.stopWords.has(word) {
			use(word)
		}
	})
}

// eachOrStop is each with the stop words left in.
func (r *refiner) eachOrStop(token []byte, use func(word []byte)) {
	if r.params.ReplaceInvalid && !utf8.Valid(token) {
		r.replaced = appendReplaced(r.replaced[:0], token)
		token = r.replaced
	}
	if !r.byRules {
		r.finish(token, use)
		return
	}
	token = r.normalize(token)
	for r.dictionary != nil && len(token) > 0 {
		size, ideographic := leadingRun(token)
		run := token[:size]
		token = token[size:]
		if !ideographic {
			r.segment(run, use)
			continue
		}
		r.dictionary(run, func(size int) {
			use(run[:size])
			run = run[size:]
		})
	}
	r.segment(token, use)
}

// normalize gives the spellings of a word that look the same one form.
func (r *refiner) normalize(token []byte) []byte {
	if bytes.ContainsFunc(token, func(c rune) bool { return c == curlyApostrophe || isInvisible(c) }) {
		r.plain = r.plain[:0]
		for len(token) > 0 {
			c, size := utf8.DecodeRune(token)
			if c == curlyApostrophe {
				r.plain = append(r.plain, '\'')
			} else if !isInvisible(c) {
				r.plain = append(r.plain, token[:size]...)
			}
			token = token[size:]
		}
		token = r.plain
	}
	if norm.NFC.QuickSpan(token) < len(token) {
		r.composed = norm.NFC.Append(r.composed[:0], token...)
		return r.composed
	}
	return token
}

const curlyApostrophe = '’'

// isInvisible leaves out the two joiners, which are part of the spelling in Persian and in India.
func isInvisible(c rune) bool {
	const softHyphen, wordJoiner, byteOrderMark = '\u00ad', '\u2060', '\ufeff'
	return c >= softHyphen && (c == softHyphen || c == wordJoiner || c == byteOrderMark || unicode.Is(unicode.Bidi_Control, c))
}

func (r *refiner) segment(text []byte, use func(word []byte)) {
	r.segments.SetText(r.invalidAsLetters(text))
	for r.segments.Next() {
		if !bytes.ContainsFunc(r.segments.Value(), isWordRune) {
			continue
		}
		word := text[r.segments.Start():r.segments.End()]
		if warning := warningOf(word); warning != "" && r.emit != nil {
			r.emit.Doubt(warning, r.count)
		}
		r.finish(word, use)
	}
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// invalidAsLetters returns text with a letter for each invalid byte. Such a byte
// is most likely a letter in another encoding, and must not vanish as punctuation.
func (r *refiner) invalidAsLetters(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	r.masked = append(r.masked[:0], text...)
	for at := 0; at < len(text); {
		c, size := utf8.DecodeRune(text[at:])
		if c == utf8.RuneError && size == 1 {
			r.masked[at] = 'x'
		}
		at += size
	}
	return r.masked
}

func (r *refiner) finish(word []byte, use func(word []byte)) {
	if r.params.IgnoreCase {
		r.folded = fold.Append(r.folded[:0], word)
		word = r.folded
		if r.byRules && norm.NFC.QuickSpan(word) < len(word) {
			word = norm.NFC.Bytes(word) // folding can take a letter apart
		}
	}
	use(word)
}
