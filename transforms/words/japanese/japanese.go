// Package japanese makes [words.Japanese] work. Import it for that effect alone.
//
// It adds the IPA dictionary to the program, which is loaded on first use.
package japanese

import (
	"sync"

	"github.com/ikawaha/kagome-dict/ipa"
	"github.com/ikawaha/kagome/v2/tokenizer"

	"github.com/beamtally/beamtally/transforms/words"
)

func init() { words.RegisterDictionary(words.Japanese, sync.OnceValues(load)) }

func load() (words.Dictionary, error) {
	segmenter, err := tokenizer.New(ipa.DictShrink(), tokenizer.OmitBosEos())
	return func(text []byte, use func(size int)) {
		for _, word := range segmenter.Wakati(string(text)) {
			use(len(word))
		}
	}, err
}
