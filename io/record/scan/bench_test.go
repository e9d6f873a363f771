package scan

import (
	"bytes"
	"iter"
	"testing"
)

func BenchmarkScan(b *testing.B) {
	text := bytes.Repeat([]byte("It is a line of some nine short words.\n"), 6000)
	var scanner Scanner
	for name, find := range map[string]func([]byte) iter.Seq[[]Span]{"words": scanner.Words, "lines": scanner.Lines} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				find(text)(func([]Span) bool { return true })
			}
		})
	}
}
