package words

import (
	"unicode"
	"unicode/utf8"
)

// A Dictionary cuts text of a script without spaces into words, and calls use with the size of each.
// Several goroutines call it at once.
type Dictionary func(text []byte, use func(size int))

var dictionaries = map[Tokenizer]func() (Dictionary, error){}

// RegisterDictionary makes a tokenizer that is [Unicode] but for Chinese and Japanese characters. Call
// it from an init function. load is called by each goroutine that needs the tokenizer.
func RegisterDictionary(name Tokenizer, load func() (Dictionary, error)) { dictionaries[name] = load }

// isIdeographic includes the kana, and the mark that lengthens them, which belongs to no script.
func isIdeographic(r rune) bool {
	return r >= '⺀' && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || r == 'ー' || r == 'ｰ' || r == 'ﾞ' || r == 'ﾟ')
}

// leadingRun returns the size of the runes at the start of text that are all ideographic, or all not.
func leadingRun(text []byte) (size int, ideographic bool) {
	// A dictionary's memory grows with the run, and no sentence is this long.
	const longest = 16 << 10
	for size < len(text) && (size < longest || !ideographic) {
		r, width := utf8.DecodeRune(text[size:])
		if size == 0 {
			ideographic = isIdeographic(r)
		} else if isIdeographic(r) != ideographic {
			break
		}
		size += width
	}
	return size, ideographic
}

// warningsOfScripts holds what to say of each script that UAX 29 cuts into characters.
var warningsOfScripts = []struct {
	script  *unicode.RangeTable
	warning string
}{
	{unicode.Han, inCharacters + "Chinese or Japanese" + withDictionary}, {unicode.Hiragana, inCharacters + "Chinese or Japanese" + withDictionary},
	{unicode.Thai, inCharacters + "Thai"}, {unicode.Lao, inCharacters + "Lao"}, {unicode.Khmer, inCharacters + "Khmer"}, {unicode.Myanmar, inCharacters + "Burmese"},
}

const (
	inCharacters   = "characters are counted, and not words, in the text that is in "
	withDictionary = "\nThe tokenizers chinese and japanese find its words."
)

// warningOf returns "" unless a segment is a mere character.
func warningOf(segment []byte) string {
	if r, _ := utf8.DecodeRune(segment); r >= 'ก' {
		for _, w := range warningsOfScripts {
			if unicode.Is(w.script, r) {
				return w.warning
			}
		}
	}
	return ""
}
