package csv

import (
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/recordtest"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
)

var blockSizes = []int{1, 2, 3, 7, 100, 1 << 16}

// read returns each row as its text and then its fields.
func read(t testenv.Failer, dir, text string, format Format, goroutines int, fields ...string) ([][]string, error) {
	return recordtest.Read(recordtest.Store(t, filepath.Join(dir, "t.csv"), text), format, record.Query{Fields: fields}, 1, goroutines)
}

func TestCellsAreThoseOfEncodingCSV(t *testing.T) {
	dir := t.TempDir()
	pieces := rapid.SampledFrom([]string{"a", "é", " ", `"`, `""`, `\`, ",", ";", "\t", "§", "©", "\n", "\r", "\r\n", strings.Repeat("x", 300)})
	rapid.Check(t, func(t *rapid.T) {
		delimiter := rapid.SampledFrom([]rune(",;\t|§")).Draw(t, "delimiter")
		names := []string{"one", "two", "three"}[:rapid.IntRange(1, 3).Draw(t, "width")]
		rows := [][]string{names}
		for range rapid.IntRange(0, 20).Draw(t, "rows") {
			var row []string
			for range names {
				row = append(row, strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "cell"), ""))
			}
			if filled(row) > 0 {
				rows = append(rows, row)
			}
		}
		// The line ends are put on here, since the writer's CRLF would change those in cells too.
		var lines []string
		var want [][]string
		for _, row := range rows {
			var line strings.Builder
			w := csv.NewWriter(&line)
			w.Comma = delimiter
			testenv.Must(t, w.WriteAll([][]string{row}))
			lines = append(lines, strings.TrimSuffix(line.String(), "\n"))
			want = append(want, append(slices.Clone(lines[len(lines)-1:]), row...))
		}
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\n\n"}).Draw(t, "end")
		text := rapid.SampledFrom([]string{"", byteOrderMark}).Draw(t, "mark") + strings.Join(lines, end) + rapid.SampledFrom([]string{"", end}).Draw(t, "last")
		size := rapid.SampledFrom(blockSizes).Draw(t, "block")
		format := Format{Delimiter: string(delimiter), Text: blocks.Settings{BlockSize: size}}
		format.Quoting = format.dialectOf(format.Delimiter).Quoting // or TSV that may have stray quotes is refused
		checkCuts(t, format.dialectOf(format.Delimiter), []byte(text), size)
		// Blocks only begin after the head, which empty lines can fill.
		padding := strings.Repeat("\n", rapid.SampledFrom([]int{0, 0, 128 << 10}).Draw(t, "padding"))
		text = strings.Replace(text, end, end+padding, 1)
		got, err := read(t, dir, text, format, rapid.IntRange(1, 3).Draw(t, "goroutines"), names...)
		if err != nil || !slices.EqualFunc(got, want[1:], slices.Equal) {
			t.Fatalf("got %q, %v\nwant %q", got, err, want[1:])
		}
	})
}

// checkCuts cuts text as it would be if it came so many bytes at a time, and compares that with
// reading it at once. A file would not do, since its head comes whole.
func checkCuts(t testenv.Failer, d dialect, text []byte, step int) {
	rowsOf := func(text []byte) (rows [][]string, err error) {
		err = newSplitter(d).split(text, 0, func(r *row) error {
			rows = append(rows, d.values(text, r))
			return nil
		})
		return rows, err
	}
	want, wantErr := rowsOf(text)
	var got [][]string
	var err error
	for start, end := 0, 0; end < len(text) && err == nil; {
		end = min(end+step, len(text))
		size := d.cut(text[start:end], end == len(text))
		if end == len(text) {
			size = end - start
		}
		var rows [][]string
		rows, err = rowsOf(text[start : start+size])
		got, start = append(got, rows...), start+size
	}
	if !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
		testenv.Must(t, fmt.Errorf("%q as %q, %d at a time: got %q, %s\nwant %q, %s", text, d, step, got, fmt.Sprint(err), want, fmt.Sprint(wantErr)))
	}
}

var (
	quotings   = []Quoting{Quotes, Paired, Backslash, None}
	separators = []string{",", "\t", " ", "§"}
)

// checkGrid compares what a reader gives, which uses the grid where it can, with the splitter's rows.
func checkGrid(t testenv.Failer, d dialect, text []byte, width int) {
	readAll := func(read func(*reader) error) (rows []string) {
		r := &reader{source: &source{dialect: d, width: width, columns: []int{1, 0}, values: true}, grid: newGrid(d), rows: newSplitter(d)}
		r.use = func(b *record.Batch) error {
			for i := range b.Records {
				second, ok := b.Record(i).Field(0)
				rows = append(rows, fmt.Sprintf("%q %q %v", b.Record(i).Text(), second, ok))
				for _, value := range b.Record(i).Values() {
					rows = append(rows, string(value.In(b.Text)))
				}
			}
			return nil
		}
		err := read(r)
		return append(rows, fmt.Sprint(err))
	}
	got := readAll(func(r *reader) error { return r.read(slices.Clone(text)) })
	want := readAll(func(r *reader) error {
		r.batch.Text, r.size = slices.Clone(text), len(text)
		r.batch.Reset(r.size, len(r.columns))
		if err := r.rows.split(text, 0, r.add); err != nil {
			return err
		}
		return r.deliver()
	})
	if !slices.Equal(got, want) {
		testenv.Must(t, fmt.Errorf("%q as %q: got %q\nwant %q", text, d, got, want))
	}
}

func TestGridReadsAsTheSplitterDoes(t *testing.T) {
	cells := rapid.SampledFrom([]string{"", "a", " ", `""`, `"a"`, `"a""b"`, "\"\n,\"", `\N`, `"\"`, `a"`, `"a" `, ` "a,"`, ` ""`, `  "a"`, ` a`, byteOrderMark, strings.Repeat("x", 61)})
	ends := rapid.SampledFrom([]string{",", ",", "\n", "\r\n"})
	rapid.Check(t, func(t *rapid.T) {
		var text []byte
		for range rapid.IntRange(0, 8).Draw(t, "cells") {
			text = append(append(text, cells.Draw(t, "cell")...), ends.Draw(t, "end")...)
		}
		for size := range len(text) + 1 {
			for _, quoting := range quotings {
				checkGrid(t, dialect{",", quoting}, text[:size], 1+size%3)
			}
		}
	})
}

func TestAnyTextIsCutBetweenRows(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", `"`, `"`, `\`, ",", "\t", "§", "©", "\n", "\r", byteOrderMark})
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "text"), ""))
		for _, quoting := range quotings {
			for _, delimiter := range separators {
				for _, step := range blockSizes[:4] {
					checkCuts(t, dialect{delimiter, quoting}, text, step)
				}
			}
		}
	})
}

func FuzzRows(f *testing.F) {
	for i, seed := range []string{"a,b\n\"1\"\"\n\",2\r\n", "a\t\"b\nc\t\"d\"\n", "a\\\n \"b\\\"\" \\N\r", "a\r\ufeff\"b\nc\"\n", `"a\"b",c`} {
		f.Add([]byte(seed), uint8(i*5), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text []byte, kind, step uint8) {
		checkCuts(t, dialect{separators[kind%4], quotings[kind/4%4]}, text, int(step)+1)
		checkGrid(t, dialect{separators[kind%4], quotings[kind/4%4]}, text, int(step%4))
	})
}

func TestDialectsAndHeaders(t *testing.T) {
	for _, c := range []struct {
		name, text string
		format     Format
		field      string
		want       []string
	}{
		{"semicolons", "a;b\n1,5;x\n2,5;y\n", Format{}, "a", []string{"1,5", "2,5"}},
		{"sep line", "sep=|\r\na|b\r\n1,2|x\r\n", Format{}, "a", []string{"1,2"}},
		{"title and joined files", "Report\n\n A ,b\n1,x\n,\n\ufeff A ,b\n2,y\n", Format{}, "a", []string{"1", "2"}},
		{"short row", "a,b\n1\n2,\n", Format{}, "b", []string{recordtest.Missing, ""}},
		{"words over numbers", "a,b\nx,1\ny,2\n", Format{}, "1", []string{"x", "y"}},
		{"a null on top", "ana,NULL\nbo,3\ncy,4\n", Format{}, "1", []string{"ana", "bo", "cy"}},
		{"as much for as against", "ana,unknown,2024-03-09\nbo,3,2024-03-10\n", Format{}, "1", []string{"ana", "bo"}},
		{"a year as a name", "day,2024\n2024-03-09,5\n", Format{}, "2", []string{"5"}},
		{"nulls below", "a,b\nx,NULL\ny,2\n", Format{}, "1", []string{"x", "y"}},
		{"indented lines in TSV", "a\tb\n1\t\"x\n\ty\"\n", Format{}, "b", []string{"x\n\ty"}},
		{"lines in one column of TSV", "a\n\"x\ny\"\n", Format{Delimiter: "\t"}, "a", []string{"x\ny"}},
		{"uneven lines in TSV", "a\tb\n1\t\"x\ny\tz\tz\"\n", Format{}, "b", []string{"x\ny\tz\tz"}},
		{"even lines in our own TSV", "a\tb\n1\t\"x\n2\ty\"\n", Format{Quoting: Paired}, "b", []string{"x\n2\ty"}},
		{"no evidence", "a,b\nx,y\n", Format{}, "1", []string{"a", "x"}},
		{"Spark's escapes", "a,b\n\"x\\\"y\",1\n", Format{}, "a", []string{`x"y`}},
		{"Spark's escapes over lines", "a,b\n1,\"\\\"x\\\"\ny\"\n2,z\n", Format{}, "b", []string{"\"x\"\ny", "z"}},
		{"title as wide as the table", "Exported,today\nname,town\nana,Rome\n", Format{}, "name", []string{"ana"}},
		{"title with the name", "Report for:,Email\nid,email\n1,a@example.com\n", Format{}, "email", []string{"a@example.com"}},
		{"stray quote in TSV", "a\tb\n\"x\t1\n5\" y\t2\n", Format{}, "a", []string{`"x`, `5" y`}},
		{"Hive", "\"x\x011\n\\N\x012\n", Format{Delimiter: "\x01", Header: No}, "1", []string{`"x`, recordtest.Missing}},
		{"backslashes", "a,b\nx\\,y\\n,1\n", Format{Quoting: Backslash}, "a", []string{"x,y\n"}},
	} {
		rows, err := read(t, t.TempDir(), c.text, c.format, 1, c.field)
		if got := recordtest.Column(rows, 1); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestDamageNamesItsLine(t *testing.T) {
	dir := t.TempDir()
	const before = 20_000 // rows, which is beyond the head
	good := "a,b\n" + strings.Repeat("1,\"x\ny\"\n", before)
	for bad, want := range map[string]string{
		"1,\"x\n2,y\n":                         "never closed",
		"\"1,x\n2\",y,z\n":                     "shifts the columns",
		"1,\"x\n2,\"y\"\n":                     "shifts the columns",
		"1,x,y\n":                              "has 3 cells, but the header has 2",
		strings.Repeat(",", record.MaxColumns): "limit of 100000 columns",
	} {
		for _, size := range []int{4099, 1 << 20} {
			_, err := read(t, dir, good+bad, Format{Text: blocks.Settings{BlockSize: size}}, 2, "a")
			if got := fmt.Sprint(err); !strings.Contains(got, fmt.Sprintf("t.csv: line %d: ", 2*before+2)) || !strings.Contains(got, want) {
				t.Errorf("%.20q in blocks of %d gave %v, want %q", bad, size, err, want)
			}
		}
	}
}

func TestStrayQuotesDoNotJoinRowsOfTSV(t *testing.T) {
	for _, rows := range []string{"1\t\"Best\tx\n2\tok\tx\n3\tTV 55\"\tx\n", "1\t\"\tx\r\n2\t\"\tx\r\n"} {
		_, err := read(t, t.TempDir(), "id\ttext\tday\n"+rows, Format{}, 1, "id")
		if !strings.Contains(fmt.Sprint(err), "line 2: the quote in column 2 may be text") {
			t.Errorf("%q gave %v", rows, err)
		}
	}
}

func TestWidestRowIsRead(t *testing.T) {
	text := strings.Repeat("x,", record.MaxColumns-1) + "last\n"
	rows, err := read(t, t.TempDir(), text, Format{Header: No}, 1, fmt.Sprint(record.MaxColumns))
	if got := recordtest.Column(rows, 1); err != nil || !slices.Equal(got, []string{"last"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestValueIsNotTakenForTheNameOfAField(t *testing.T) {
	for _, text := range []string{"id,channel\n1,email\n2,post\n", "who,channel,town\nana,email,Rome\nbo,post,Oslo\n", "who,channel\nbo,post\nana,email\n"} {
		if rows, err := read(t, t.TempDir(), text, Format{}, 1, "email"); !errors.Is(err, fault.ErrInput) && !errors.Is(err, fault.ErrParams) {
			t.Errorf("%q gave %q, %v", text, rows, err)
		}
	}
}

func TestUnknownFieldListsTheColumns(t *testing.T) {
	if _, err := read(t, t.TempDir(), "a,b\n1,2\n", Format{}, 1, "c"); !strings.Contains(fmt.Sprint(err), `["a" "b"]`) {
		t.Errorf("got %v", err)
	}
}
