// Package chinese makes [words.Chinese] work. Import it for that effect alone.
//
// It adds a dictionary of simplified and traditional words to the program, which is loaded on first use.
package chinese

import (
	"sync"

	"github.com/go-ego/gse"

	"github.com/beamtally/beamtally/transforms/words"
)

func init() { words.RegisterDictionary(words.Chinese, sync.OnceValues(load)) }

func load() (words.Dictionary, error) {
	segmenter := &gse.Segmenter{SkipLog: true, NotLoadHMM: true}
	err := segmenter.LoadDictEmbed("zh")
	return func(text []byte, use func(size int)) {
		for _, segment := range segmenter.Segment(text) {
			use(segment.End() - segment.Start())
		}
	}, err
}
