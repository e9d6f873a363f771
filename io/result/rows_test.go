package result

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/text/columns"
	"github.com/beamtally/beamtally/internal/text/escape"
)

func TestRowsComeBackAsTheyWereWritten(t *testing.T) {
	cell := rapid.SliceOfN(rapid.SampledFrom([]byte("a'=-5,\"\\t\t\n\r\x00\xe9 ")), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		layout := Layout{
			Format: rapid.SampledFrom([]Format{TSV, CSV, JSON}).Draw(t, "format"), Separator: "\t", Escaped: true,
			Columns: []string{"a", "b,", "c"}[:rapid.IntRange(1, 3).Draw(t, "columns")], Counts: rapid.Bool().Draw(t, "counts"),
		}
		text := []byte(layout.Header())
		var want, got []string
		for range 5 {
			var key []byte
			for range len(layout.Columns) - 1 {
				key = columns.Append(key, cell.Draw(t, "cell"))
			}
			key = append(key, cell.Draw(t, "cell")...)
			count := int64(1)
			if layout.Counts {
				count = rapid.Int64().Draw(t, "count")
			}
			text, want = NewEncoder(layout).Append(text, key, count), append(want, fmt.Sprintf("%q=%d", key, count))
		}
		decoder := NewDecoder(layout)
		for line := range bytes.Lines(text) {
			key, count, isRow, err := decoder.Decode(line[:len(line)-1])
			testenv.Must(t, err)
			if isRow {
				got = append(got, fmt.Sprintf("%q=%d", key, count))
			}
		}
		if decoder.Finish() != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gives %v, want %v", text, got, want)
		}
	})
}

func TestOnlyFormulasAreGuarded(t *testing.T) {
	for cell, want := range map[string]string{
		"-5": "-5", "+0.25": "+0.25", "-": "'-", "-5+1": "'-5+1", "=1": "'=1", "'=1": "''=1", "'tis": "'tis", "-.": "'-.",
	} {
		if got := escape.AppendCSV(nil, []byte(cell)); string(got) != want {
			t.Errorf("%q is written as %q, want %q", cell, got, want)
		}
	}
}

func FuzzEscaping(f *testing.F) {
	for _, seed := range []string{"", "=1+1", " @x", "a;=b", "\"\\\x00\x7f", "caf\xe9", "\ufffd"} {
		f.Add(seed)
	}
	number := regexp.MustCompile(`^[-+](\d+\.?\d*|\.\d+)$`)
	f.Fuzz(func(t *testing.T, key string) {
		var decoded string
		if err := json.Unmarshal(escape.AppendJSON(nil, []byte(key)), &decoded); err != nil || utf8.ValidString(key) && decoded != key {
			t.Errorf("JSON gives %q, %v for %q", decoded, err, key)
		}
		cells, err := csv.NewReader(bytes.NewReader(escape.AppendCSV(nil, []byte(key)))).Read()
		testenv.Must(t, err)
		want := strings.ReplaceAll(key, "\r\n", "\n") // as the reader does
		first := strings.TrimLeft(strings.TrimLeft(key, "'"), " ")
		if first != "" && strings.ContainsAny(first[:1], "=+-@\t\r") && !number.MatchString(key) {
			want = "'" + want
		}
		if len(cells) != 1 || cells[0] != want {
			t.Errorf("CSV gives %q for %q", cells, key)
		}
	})
}
