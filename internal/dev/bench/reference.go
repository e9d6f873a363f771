package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	uax29 "github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A reference is the plain way to a row's answer.
type reference struct {
	// text is the input as one UTF-8 file, if the row's own is not.
	text input
	// answer is nil for a row whose result is not one sorted text.
	answer func(lines []string, w *bytes.Buffer)
}

// check compares the parts with the reference. That is worked out by another
// process, because a child's peak memory starts from its parent's.
func (r row) check(parts string) error {
	if r.reference.answer == nil {
		return nil
	}
	name := "answer-" + regexp.MustCompile(`\W+`).ReplaceAllString(r.name, "-")
	file, err := input{name, func(path string) error {
		_, sum, err := timed(exec.Command(os.Args[0], "-reference", r.name))
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(sum), 0o600)
	}}.path()
	if err != nil {
		return err
	}
	want, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := copyFiles(hash, parts, "part-*"); err != nil {
		return err
	}
	if !bytes.Equal(hash.Sum(nil), want) {
		return fmt.Errorf("the result in %s differs from the reference", filepath.Clean(parts))
	}
	return nil
}

func printReference(r row) error {
	source := r.input
	if r.reference.text.name != "" {
		source = r.reference.text
	}
	path, err := source.path()
	if err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(content), "\ufeff"))
	var answer bytes.Buffer
	r.reference.answer(strings.Split(strings.TrimSuffix(text, "\n"), "\n"), &answer)
	sum := sha256.Sum256(answer.Bytes())
	_, err = os.Stdout.Write(sum[:])
	return err
}

// counting counts the keys of each line, and keeps the top ones if top is not 0.
func counting(top int, keysOf func(line string) []string) reference {
	return reference{answer: func(lines []string, w *bytes.Buffer) {
		counts := map[string]int{}
		for _, line := range lines {
			for _, key := range keysOf(line) {
				counts[key]++
			}
		}
		keys := slices.Sorted(maps.Keys(counts))
		if top > 0 {
			slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
			keys = keys[:top]
		}
		for _, key := range keys {
			fmt.Fprintf(w, "%s\t%d\n", key, counts[key])
		}
	}}
}

// firstOfEach keeps the first line for each key, in the keys' order if sorted.
func firstOfEach(sorted bool, keyOf func(line string) string) reference {
	return reference{answer: func(lines []string, w *bytes.Buffer) {
		first := map[string]string{}
		var keys []string
		for _, line := range lines {
			key := keyOf(line)
			if _, seen := first[key]; !seen {
				first[key], keys = line, append(keys, key)
			}
		}
		if sorted {
			slices.Sort(keys)
		}
		for _, key := range keys {
			fmt.Fprintln(w, first[key])
		}
	}}
}

func (r reference) of(text input) reference { return reference{text, r.answer} }

func wholeLine(line string) string { return line }

func hadoopWords(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' || r == '\f' })
}

func bigrams(line string) (pairs []string) {
	for words := hadoopWords(line); len(words) > 1; words = words[1:] {
		pairs = append(pairs, words[0]+" "+words[1])
	}
	return pairs
}

func foldedWords(line string) []string { return hadoopWords(cases.Fold().String(line)) }

func unicodeWords(line string) (words []string) {
	for segments := uax29.FromString(norm.NFC.String(line)); segments.Next(); {
		if strings.ContainsFunc(segments.Value(), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
			words = append(words, segments.Value())
		}
	}
	return words
}

// dateBetween parses what stands between two marks, and names it by another layout.
func dateBetween(before, after, layout, zone, keyLayout string) reference {
	location, _ := time.LoadLocation(zone)
	return counting(0, func(line string) []string {
		_, rest, _ := strings.Cut(line, before)
		text, _, _ := strings.Cut(rest, after)
		when, err := time.Parse(layout, text)
		if err != nil {
			return nil
		}
		return []string{when.In(location).Format(keyLayout)}
	})
}
