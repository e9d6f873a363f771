package words

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	uax29 "github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"

	"github.com/beamtally/beamtally/internal/text/fold"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/transforms/tally"
)

func (p Params) refines() bool {
	return p.Tokenizer == Unicode || p.IgnoreCase || p.ReplaceInvalid || len(p.StopWords) > 0
}

// refiner turns a token, which lies between Hadoop's delimiters, into the words
// that Params asks for. As a tally.Rewriter, it sees only the distinct tokens.
type refiner struct {
	tokens
	params    Params
	stopWords map[string]bool
	segments  *uax29.Iterator[[]byte]

	replaced, composed, masked, folded []byte
}

func newRefiner(params Params) *refiner {
	r := &refiner{params: params, segments: uax29.FromBytes(nil)}
	stopWords, scanner := map[string]bool{}, &scan.Scanner{}
	for _, text := range params.StopWords {
		r.eachIn([]byte(text), scanner, func(word []byte) { stopWords[string(word)] = true })
	}
	r.stopWords = stopWords
	return r
}

func (r *refiner) Rewrite(token []byte, count int64, emit *tally.Emitter) {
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
	if r.params.ReplaceInvalid && !utf8.Valid(token) {
		r.replaced = appendReplaced(r.replaced[:0], token)
		token = r.replaced
	}
	if r.params.Tokenizer != Unicode {
		r.finish(token, use)
		return
	}
	if norm.NFC.QuickSpan(token) < len(token) {
		r.composed = norm.NFC.Append(r.composed[:0], token...)
		token = r.composed
	}
	r.segments.SetText(r.invalidAsLetters(token))
	for r.segments.Next() {
		if bytes.ContainsFunc(r.segments.Value(), isWordRune) {
			r.finish(token[r.segments.Start():r.segments.End()], use)
		}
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
		if r.params.Tokenizer == Unicode && norm.NFC.QuickSpan(word) < len(word) {
			word = norm.NFC.Bytes(word) // folding can take a letter apart
		}
	}
	if !r.stopWords[string(word)] {
		use(word)
	}
}

// appendReplaced replaces invalid UTF-8 as Java does: a lead byte and as many bytes
// as still fit its sequence become one U+FFFD, and so does a whole surrogate.
func appendReplaced(dst, text []byte) []byte {
	for len(text) > 0 {
		c, size := utf8.DecodeRune(text)
		if c == utf8.RuneError && size == 1 {
			size = brokenLength(text)
		}
		dst, text = utf8.AppendRune(dst, c), text[size:]
	}
	return dst
}

func brokenLength(text []byte) int {
	lead := text[0]
	if lead < 0xe0 || lead > 0xf4 {
		return 1
	}
	low, high := byte(0x80), byte(0xbf)
	switch lead {
	case 0xe0:
		low = 0xa0
	case 0xf0:
		low = 0x90
	case 0xf4:
		high = 0x8f
	}
	size := 1
	for size < min(len(text), 3) && low <= text[size] && text[size] <= high {
		size, low, high = size+1, 0x80, 0xbf
	}
	return size
}
