package jsonl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/recordtest"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
)

// headSize is how much text comes whole, before blocks begin.
const headSize = 128 << 10

var paths = []string{"a", "b", "a.b", "a.b.a", "b.a", `é"`, "c.d", "a."}

func read(t testenv.Failer, dir, text string, fields ...string) ([][]string, error) {
	return recordtest.Read(recordtest.Store(t, filepath.Join(dir, "t.jsonl"), text), Format{}, record.Query{Fields: fields}, 1<<30, 1)
}

// drawValue writes JSON by hand, for the escapes and spellings that Marshal never gives.
func drawValue(t *rapid.T, kind, depth int) string {
	inner := func() string { return drawValue(t, rapid.IntRange(0, min(4, 6-2*depth)).Draw(t, "kind"), depth+1) }
	var parts []string
	switch kind {
	case 0:
		return rapid.SampledFrom([]string{"null", "true", "0", "-1.50", "1e3", "12345678901234567890"}).Draw(t, "scalar")
	case 1:
		pieces := []string{"a", "é", " ", `\"`, `\\`, `\n`, `\/`, `\u00e9`, `\ud83d\ude00`, "{", "]", ",", `\"a\":`, strings.Repeat(`x\t\\`, 30), strings.Repeat("y", 70)}
		return `"` + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5).Draw(t, "string"), "") + `"`
	case 2:
		for range rapid.IntRange(0, 3).Draw(t, "elements") {
			parts = append(parts, inner())
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	for _, name := range rapid.Permutation([]string{`"a"`, `"\u0062"`, `"ab"`, `"é\""`, `"c.d"`, `""`}).Draw(t, "names")[:rapid.IntRange(0, 4).Draw(t, "members")] {
		parts = append(parts, name+rapid.SampledFrom([]string{":", " : "}).Draw(t, "colon")+inner())
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// lookUp is what encoding/json finds at a path.
func lookUp(value []byte, path string) string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(value, &members) // other values have no members
	found, ok := members[path]
	if name, rest, isPath := strings.Cut(path, "."); !ok && isPath {
		return lookUp(members[name], rest)
	}
	if !ok || string(found) == "null" {
		return recordtest.Missing
	}
	text := string(found)
	_ = json.Unmarshal(found, &text) // all but strings stay as they are written
	return text
}

func TestFieldsAreThoseOfEncodingJSON(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		pretty, inArray := rapid.Bool().Draw(t, "pretty"), rapid.Bool().Draw(t, "array")
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
		var values []string
		var want [][]string
		for range rapid.IntRange(1, 8).Draw(t, "records") {
			value := drawValue(t, 3, 0)
			if pretty {
				var indented bytes.Buffer
				testenv.Must(t, json.Indent(&indented, []byte(value), "", " "))
				value = strings.ReplaceAll(indented.String(), "\n", end)
			}
			row := []string{regexp.MustCompile(`\r?\n *`).ReplaceAllString(value, "")}
			for _, path := range paths {
				row = append(row, lookUp([]byte(row[0]), path))
			}
			values, want = append(values, value), append(want, row)
		}
		text := strings.Join(values, end)
		if inArray {
			padding := strings.Repeat(" ", rapid.SampledFrom([]int{0, headSize}).Draw(t, "padding"))
			text = "[" + padding + strings.Join(values, rapid.SampledFrom([]string{",", "," + end}).Draw(t, "comma")) + "]"
		}
		text = rapid.SampledFrom([]string{"", "\ufeff", end}).Draw(t, "first") + text + rapid.SampledFrom([]string{"", end}).Draw(t, "last")
		sizes := rapid.SampledFrom([]int{1, 2, 3, 7, 100, 1 << 20})
		// Each split reads the head, so there must not be too many.
		split := int64(max(sizes.Draw(t, "split"), len(text)/40))
		format := Format{Text: blocks.Settings{BlockSize: sizes.Draw(t, "block"), PieceSize: int64(max(sizes.Draw(t, "piece"), len(text)/40))}}
		file := recordtest.Store(t, filepath.Join(dir, rapid.SampledFrom([]string{"t.jsonl", "t.json"}).Draw(t, "name")), text)
		got, err := recordtest.Read(file, format, record.Query{Fields: paths}, split, rapid.IntRange(1, 3).Draw(t, "goroutines"))
		if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, %v\nwant %q", got, err, want)
		}
	})
}

func TestCutRecordFails(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		value := drawValue(t, 3, 0)
		cut := value[:rapid.IntRange(1, len(value)-1).Draw(t, "size")]
		for _, text := range []string{"{}\n" + cut, "{}\n" + cut + "\n{}\n", "[{},\n" + cut} {
			if rows, err := read(t, dir, text, "a"); !strings.Contains(fmt.Sprint(err), "t.jsonl: line 2: ") {
				t.Fatalf("%q gave %q, %v", text, rows, err)
			}
		}
	})
}

func TestDamage(t *testing.T) {
	for text, want := range map[string]string{
		"[{},\n{}":            "cut short",
		"[\n{}\n]\n[\n{}":     "cut short",
		"[\n{}\n]\n]\n":       `line 4: "]" is not JSON`,
		"{}\n{\"a\":[1}\n":    "line 2: a bracket closes what it did not open",
		"{}\n{\"a\":1}}\n":    `line 2: "}" is not JSON`,
		"{}\nhello\n":         `line 2: "hello" is not JSON`,
		"{}\n{\\\"a\\\":1}\n": "line 2: a backslash",
	} {
		if rows, err := read(t, t.TempDir(), text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %q, %v; want %q", text, rows, err, want)
		}
	}
}

func TestWhatTheRecordsAre(t *testing.T) {
	padding := strings.Repeat(" ", headSize)
	for text, want := range map[string][]string{
		"[]":                                     nil,
		"[1, \"a\", [2]]\n":                      {"1", `"a"`, "[2]"},
		"[1,2]\n[3]\n":                           {"[1,2]", "[3]"},
		"{}\n\ufeff{} {}\n":                      {"{}", "{}", "{}"},
		"[\n{}\n]\n[\n1,\n[2]\n]\n[]\n\ufeff[3]": {"{}", "1", "[2]", "3"},
		"[\n{}]" + padding + "[1,2]":             {"{}", "1", "2"},
	} {
		rows, err := read(t, t.TempDir(), text)
		if got := recordtest.Column(rows, 0); err != nil || !slices.Equal(got, want) {
			t.Errorf("%.40q gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestDepthLimitIsExact(t *testing.T) {
	for _, depth := range []int{record.MaxDepth, record.MaxDepth + 1} {
		value := strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
		for _, text := range []string{value, "[" + value + "]"} {
			rows, err := read(t, t.TempDir(), text, "a")
			if refused := strings.Contains(fmt.Sprint(err), "nested deeper"); refused != (depth > record.MaxDepth) || !refused && len(rows) != 1 {
				t.Errorf("a depth of %d gave %d records, %v", depth, len(rows), err)
			}
		}
	}
}

func TestValuesAreNoKeysOrSyntax(t *testing.T) {
	file := recordtest.Store(t, filepath.Join(t.TempDir(), "t.jsonl"), `{"k" : "a\tb", "l":[1.0,null,{"m":true}], "n":""}`)
	rows, err := recordtest.Read(file, Format{}, record.Query{Unit: record.Values}, 1<<30, 1)
	if got := slices.Sorted(slices.Values(recordtest.Column(rows, 0))); err != nil || !slices.Equal(got, []string{"1.0", "a\tb", "true"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

// valuesOf cuts text as it would be if it came so many bytes at a time.
func valuesOf(text []byte, inArray bool, step int) (values []string, err error) {
	text = slices.Clone(text)
	c, w := &cutter{inArray: inArray}, &walker{commas: inArray}
	w.lookFor(paths, &record.Batch{})
	for start, end := 0, 0; end < len(text) && err == nil; {
		end = min(end+step, len(text))
		var size int
		if size, err = c.cut(text[start:end], end == len(text)); err != nil {
			break
		}
		if end == len(text) {
			size = end - start
		}
		block := text[start : start+size : start+size]
		w.batch.Text, start = block, start+size
		err = w.walk(block, func(from, to int) error {
			values = append(values, string(block[from:to]))
			w.addValues(from, to)
			return nil
		})
	}
	return values, err
}

func FuzzValues(f *testing.F) {
	for i, seed := range []string{`{"a":{"b":"\"\ud83d\ude00"}}`, "[1,\n{\"a\":[]},\"]\"]\n[2]", "12 true\n{\"a\":\"", "[[],-1e5]\ufeff[]"} {
		f.Add([]byte(seed), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text []byte, step uint8) {
		inArray := byteAt(text, skipSpace(text, 0)) == '['
		want, wantErr := valuesOf(text, inArray, len(text))
		if wantErr != nil && json.Valid(text) && len(text) <= record.MaxDepth {
			t.Fatalf("valid JSON gave %v", wantErr)
		}
		if got, err := valuesOf(text, inArray, int(step)+1); (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
			t.Fatalf("got %q, %v\nwant %q, %v", got, err, want, wantErr)
		}
	})
}

func TestMemberOfLinesIsThatOfEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		member, batch := rapid.SampledFrom([]string{"a", "ab", ":"}).Draw(t, "member"), &record.Batch{Text: []byte("a banner\n")}
		var want []string
		for range rapid.IntRange(1, 4).Draw(t, "lines") {
			lead := rapid.SampledFrom([]string{"", `"x":"",`, `"x":":",`, `"x":{"a":"inner"},`, `"x\"a":"escaped",`, `"xa":"` + strings.Repeat("y", 60) + `",`}).Draw(t, "lead")
			line, size := drawValue(t, 3, 0), len(batch.Text)
			if line != "{}" {
				line = "{" + lead + line[1:]
			}
			batch.Text = append(batch.Text, line+"\n"...)
			batch.Records, want = append(batch.Records, record.SpanOf(size, size+len(line))), append(want, lookUp([]byte(line), member))
		}
		for i, value := range NewMemberFinder(member, batch).AppendValues(nil) {
			if got := string(value.In(batch.Text)); value == record.Missing != (want[i] == recordtest.Missing) || value != record.Missing && got != want[i] {
				t.Fatalf("%s in %s: got %q, want %q", member, batch.Records[i].In(batch.Text), got, want[i])
			}
		}
	})
}
