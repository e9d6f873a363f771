// Wordcount counts the words in text files.
package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/textfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/pipelines/command"
	"github.com/beamtally/beamtally/pipelines/command/options"
	"github.com/beamtally/beamtally/transforms/words"
	_ "github.com/beamtally/beamtally/transforms/words/chinese"
	_ "github.com/beamtally/beamtally/transforms/words/japanese"
)

const examples = `Count words.
  wordcount book.txt                         print each word and its count
  wordcount books/ out                       write out/part-r-00000, as Hadoop does
  wordcount --tokenizer=unicode --ignore-case --top=20 book.txt
`

func main() {
	var params words.Params
	var stopWords string
	var earlier []string
	os.Exit(command.Command{
		Name: "wordcount", Examples: examples, Keys: "distinct word",
		Sample: "Spark Hadoop\nBig Data\nSpark Hadoop\nBig Cloud\n",
		Flags: func(flags *options.Set) {
			flags.List(&params.Fields, "field", "F: count only in this field, by name or number; may be repeated")
			options.Text(flags, &params.Tokenizer, "tokenizer", "NAME: hadoop (at blanks), unicode, chinese, japanese or none")
			options.Count(flags, &params.NGrams, "ngrams", "N: count N words in a row, from 2 to 8")
			flags.Switch(&params.IgnoreCase, "ignore-case", "count Word and word as one")
			options.Text(flags, &stopWords, "stop-words", "FILE: leave out the words in this local file")
			options.Count(flags, &params.MinCount, "min-count", "N: leave out words that occur fewer than N times")
			options.Count(flags, &params.Top, "top", "N: keep the N most frequent words, highest first")
			command.AddFlag(flags, &earlier)
		},
		Validate: func() error { return params.Validate() }, //nolint:gocritic // a method value would copy params before the flags are read
		FlagOf: map[string]string{
			"words.Params.MinCount": "--min-count", "words.Params.Top": "--top", "words.Params.NGrams": "--ngrams",
		},
		Add: func(ctx context.Context, p *pipelines.Pipeline, settings command.Settings) (_ *pipelines.Job, err error) {
			if stopWords != "" {
				if params.StopWords, settings.Files.AlsoRead, err = readStopWords(ctx, stopWords, params.Tokenizer); err != nil {
					return nil, fmt.Errorf("--stop-words: %w", err)
				}
			}
			// Text that is decoded is UTF-8, so other bytes could never match.
			if settings.Files.Input.Encoding != "" && !utf8.ValidString(strings.Join(params.StopWords, " ")) {
				return nil, fmt.Errorf("--stop-words: %s must be in UTF-8, whatever --encoding says", stopWords)
			}
			settings.Files.Add = earlier
			params.Tally, params.ReplaceInvalid = settings.Tally, settings.HadoopCompat
			return p.WordCount(ctx, settings.Files, params)
		},
	}.Main())
}

func readStopWords(ctx context.Context, file string, tokenizer words.Tokenizer) (lines []string, paths []storage.Path, err error) {
	const limit = 4 << 20 // they travel with the job
	input, err := textfile.List(ctx, textfile.Params{Paths: []string{file}, Format: textfile.AsLines, MaxLine: limit})
	if err != nil {
		return nil, nil, err
	}
	lines, err = input.ReadLines(ctx, limit)
	// A line end parts words as well, and one string takes less memory than many.
	if tokenizer != words.None {
		comments := regexp.MustCompile(`(?m)^#+ .*\pL.*|^([^|\n]*?[ \t])?(?:#+ +|\| *)\pL[^|\n]*$`) // as Lucene's and Snowball's lists have them
		for i, line := range lines {
			if strings.ContainsAny(line, "#|") { // the pattern is slow on a long list
				lines[i] = comments.ReplaceAllString(line, "$1")
			}
		}
		lines = []string{strings.Join(lines, "\n")}
	}
	return lines, input.Paths(), err
}
