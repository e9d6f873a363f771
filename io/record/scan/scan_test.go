package scan

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/beamtally/beamtally/internal/dev/testenv"
)

// texts mixes delimiters with their look-alikes, in stretches long enough to
// cross strides and chunks.
var texts = rapid.Custom(func(t *rapid.T) []byte {
	pieces := []string{" ", "\t", "\n", "\r", "\r\n", "\f", "\v", "\x00", "\x8a", "\xa0", "\xff", "*", "a", "Z", "é", "0", "19", ":", "/", ";", "\xb1"}
	var text []byte
	for range rapid.IntRange(0, 40).Draw(t, "pieces") {
		times := rapid.SampledFrom([]int{1, 1, 1, 2, 3, 31, 63, 64, chunk - 1}).Draw(t, "times")
		text = append(text, strings.Repeat(rapid.SampledFrom(pieces).Draw(t, "piece"), times)...)
	}
	return text
})

func checkScan(t rapid.TB, text []byte) {
	var scanner Scanner
	var words, lines []string
	for spans := range scanner.Words(text) {
		for _, span := range spans {
			words = append(words, string(span.In(text)))
		}
	}
	for spans := range scanner.Lines(text) {
		for _, span := range spans {
			lines = append(lines, string(span.In(text)))
		}
	}

	wantWords := strings.FieldsFunc(string(text), func(r rune) bool { return strings.ContainsRune(" \t\n\r\f", r) })
	if !slices.Equal(words, wantWords) {
		t.Fatalf("words = %q, want %q", words, wantWords)
	}
	wantLines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	wantEnds := len(wantLines) - 1
	if wantLines[wantEnds] == "" {
		wantLines = wantLines[:wantEnds]
	}
	if !slices.Equal(lines, wantLines) {
		t.Fatalf("lines = %q, want %q", lines, wantLines)
	}
	if got := scanner.CountLineEnds(text); got != wantEnds {
		t.Fatalf("CountLineEnds = %d, want %d", got, wantEnds)
	}
	checkNumber(t, text)
}

var dateNumber = regexp.MustCompile(`(?:^|\D)(\d{4}(?:\D|$)|\d{8}(?:\D|$)|\d\d?:\d\d)`)

func checkNumber(t rapid.TB, text []byte) {
	want := -1
	if match := dateNumber.FindSubmatchIndex(text); match != nil {
		want = match[2]
	}
	// Digits in the spare capacity must not count.
	roomy := append(slices.Clone(text), strings.Repeat("7", 64)...)[:len(text)]
	for _, got := range []int{IndexDateNumber(roomy), IndexDateNumber(slices.Clip(text)), indexDateNumberPortable(text)} {
		if got != want {
			t.Fatalf("IndexDateNumber = %d, want %d", got, want)
		}
	}
}

func TestScanEqualsPlainVersion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkScan(t, texts.Draw(t, "text")) })
}

func TestLineEndsAroundAChunkOfLongLines(t *testing.T) {
	for _, end := range []string{"\n", "\r", "\r\n", "\n\n\n"} {
		for before := 2*chunk - 3; before <= 2*chunk; before++ {
			checkScan(t, []byte(strings.Repeat("x", before)+end+strings.Repeat("y", 2*chunk)))
		}
	}
}

func TestDateNumberAtEveryOffset(t *testing.T) {
	numbers := []string{"123", "2024", "20241", "1234567", "20240309", "202403091", "1:2", "1:23", "12:34", "123:45", ":1234", "::12", "1::23", "123:4:56"}
	for offset := range 3 * stride {
		for _, number := range numbers {
			for _, after := range []string{"", " ", strings.Repeat(" ", stride) + "1999"} {
				checkNumber(t, []byte(strings.Repeat("x", offset)+number+after))
			}
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte("a b\r\n\rc 12:30\n"))
	f.Add([]byte(strings.Repeat("x", chunk-1) + "\r\n"))
	f.Fuzz(func(t *testing.T, text []byte) { checkScan(t, text) })
}

func TestVectorEqualsPortable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		text = text[:len(text)&^(stride-1)]
		what := rapid.SampledFrom([]target{lineEnds, wordEdges}).Draw(t, "target")
		inWord := rapid.Bool().Draw(t, "inWord")
		got, want := make([]uint32, len(text)+overrun), make([]uint32, len(text)+overrun)
		got = got[:mark(text, 7, what, inWord, got)]
		want = want[:markPortable(text, 7, what, inWord, want)]
		if !slices.Equal(got, want) {
			t.Fatalf("marks = %v, want %v", got, want)
		}
	})
}

func TestLowerASCII(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOf(rapid.Byte()).Draw(t, "text")
		want, wantASCII := slices.Clone(text), true
		for i, c := range want {
			if 'A' <= c && c <= 'Z' {
				want[i] += 'a' - 'A'
			}
			wantASCII = wantASCII && c < 0x80
		}
		if ascii := LowerASCII(text); ascii != wantASCII || !bytes.Equal(text, want) {
			t.Fatalf("got %q, %v; want %q, %v", text, ascii, want, wantASCII)
		}
	})
}
