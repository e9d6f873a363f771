package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/recordtest"
	"github.com/beamtally/beamtally/io/record"
)

const null = recordtest.Missing

// columnsIn returns what testdata/generate.py puts in a writer's file.
func columnsIn(writer string) map[string][]string {
	zone, own := "", map[string][]string{"span": {"P14M3DT4.5S", "P0M0DT0S", null}}
	if writer == "pyarrow" { // INT96 is always in UTC
		zone, own = "Z", map[string][]string{"half": {"-1.5", "0.000030517578", null}}
	}
	maps.Copy(own, map[string][]string{
		"id":                    {"1", "2", "3"},
		"name":                  {"Zoë", "", null},
		"actor.id":              {"7", null, null},
		"actor.login":           {"ann", "bob", null},
		"tags":                  {`["a","b\"c"]`, "[]", null},
		"grid":                  {"[[1,null],[],null,[2]]", "[[1,2]]", null},
		"pairs.a":               {"[1,null]", "[null]", null},
		"pairs.b":               {`[null,"x"]`, "[null]", null},
		"attrs.key_value.key":   {`["k"]`, "[]", null},
		"attrs.key_value.value": {"[1]", "[]", null},
		"small":                 {"1.50", "-0.05", null},
		"large":                 {"12345678901234567890.1234", "-0.0001", null},
		"day":                   {"2024-02-29", "1969-12-31", null},
		"ms":                    {"2024-02-29T12:34:56.789" + zone, "1969-12-31T23:59:59.999" + zone, null},
		"us":                    {"2024-02-29T12:34:56.789012" + zone, "1969-12-31T23:59:59.999999" + zone, null},
		"ns":                    {"2024-02-29T12:34:56.789012345" + zone, "1969-12-31T23:59:59.999999999" + zone, null},
		"utc":                   {"2024-02-29T10:34:56Z", "1970-01-01T00:00:00Z", null},
		"clock":                 {"01:02:03.5", "00:00:00", null},
		"ok":                    {"true", "false", null},
		"ratio":                 {"0.25", "-3", null},
		"big":                   {"18446744073709551615", "0", null},
	})
	return own
}

var writers = []string{"duckdb", "pyarrow"}

func load(t *testing.T, writer string) string {
	content, err := os.ReadFile(filepath.Join("testdata", writer+".parquet"))
	testenv.Must(t, err)
	return string(content)
}

func store(t *testing.T, content string) record.File {
	return recordtest.Store(t, filepath.Join(t.TempDir(), "t.parquet"), content)
}

func checkColumns(t *testing.T, file record.File, columns map[string][]string, splitSize int64) {
	t.Helper()
	for field, want := range columns {
		for _, fieldsOnly := range []bool{false, true} { // by rows, and by columns
			rows, err := recordtest.Read(file, Format{}, record.Query{Fields: []string{field}, FieldsOnly: fieldsOnly}, splitSize, 2)
			if got := recordtest.Column(rows, 1); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s in splits of %d: got %q, %v; want %q", field, splitSize, got, err, want)
			}
		}
	}
}

func TestFieldsOfOtherWriters(t *testing.T) {
	for _, writer := range writers {
		t.Run(writer, func(t *testing.T) {
			file := store(t, load(t, writer))
			checkColumns(t, file, columnsIn(writer), file.Size)
			checkColumns(t, file, columnsIn(writer), 1500)
		})
	}
}

func TestTimesAreCountedByPeriod(t *testing.T) {
	for _, writer := range writers {
		columns := columnsIn(writer)
		for _, field := range []string{"day", "ms", "us", "ns", "utc"} {
			rows, err := recordtest.Read(store(t, load(t, writer)), Format{}, record.Query{Fields: []string{field}, Resolution: record.Resolution{Step: time.Minute}}, 1<<20, 2)
			var want []string
			for _, value := range columns[field] {
				want = append(want, regexp.MustCompile(`:\d\d(\.\d+)?(Z?)$`).ReplaceAllString(value, ":00$2"))
			}
			if got := recordtest.Column(rows, 1); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s of %s: got %q, %v; want %q", field, writer, got, err, want)
			}
		}
	}
}

func TestDaysWillDoBesideAnotherField(t *testing.T) {
	for _, writer := range writers {
		columns := columnsIn(writer)
		for _, field := range []string{"day", "ms", "us", "ns", "utc"} {
			query := record.Query{Fields: []string{field, field}, FieldsOnly: true, Resolution: record.Resolution{Step: day}}
			rows, err := recordtest.Read(store(t, load(t, writer)), Format{}, query, 1<<20, 2)
			agrees := func(got, want string) bool { return got == want || strings.HasPrefix(want, got+"T") }
			if got := recordtest.Column(rows, 2); err != nil || !slices.EqualFunc(got, columns[field], agrees) {
				t.Errorf("%s of %s: got %q, %v; want the days of %q", field, writer, got, err, columns[field])
			}
			if got := recordtest.Column(rows, 1); !slices.Equal(got, columns[field]) {
				t.Errorf("%s of %s: the first field is %q, want %q", field, writer, got, columns[field])
			}
		}
	}
}

// Only the query's own last field may be cut down to its day.
func TestConditionsSeeWholeTimes(t *testing.T) {
	path := testenv.WriteFile(t, filepath.Join(t.TempDir(), "when=2020-01-01", "t.parquet"), "")
	file := recordtest.Store(t, path, load(t, "duckdb"))
	pick := func(name string) func(record.Sample) (int, error) {
		return func(sample record.Sample) (int, error) { return slices.Index(sample.Columns, name), nil }
	}
	for want, query := range map[string]record.Query{
		"2024-02-29;":                         {Fields: []string{"ms"}},
		"Zoë;2024-02-29;":                     {Fields: []string{"name"}, Pick: pick("us")},
		"2024-02-29T12:34:56.789;2020-01-01;": {Fields: []string{"ms", "when"}},
		"2020-01-01;":                         {Fields: []string{"when"}, Pick: pick("none")},
	} {
		query.FieldsOnly, query.Resolution = true, record.Resolution{Step: day}
		split := record.Split{Ranges: []record.Range{{File: file, End: file.Size}}, Formats: []record.Format{Format{}}, Where: []string{"ms~T12:34"}}
		got := ""
		err := record.NewReader(split, query).Each(t.Context(), func(b *record.Batch) error {
			for _, value := range slices.Concat(b.Fields...) {
				got += string(value.In(b.Text)) + ";"
			}
			return nil
		})
		if err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestRememberedDatesEqualThoseOfPackageTime(t *testing.T) {
	dates := column{kind: parquet.Int64, clock: clock{unit: time.Millisecond}}.datesOnly()
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 50_000 {
		const decade = 10 * 365 * 24 * 3600 * 1000
		when := time.UnixMilli((random.Int64N(2*decade) - decade) * []int64{1, 1, 1000}[i%3]).UTC()
		if got, want := string(dates.appendText(nil, binary.LittleEndian.AppendUint64(nil, uint64(when.UnixMilli())))), when.Format(time.DateOnly); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestWrittenRowsReadTheSame(t *testing.T) {
	for _, writer := range writers {
		t.Run(writer, func(t *testing.T) {
			file := store(t, load(t, writer))
			reader := record.NewReader(record.Split{Ranges: []record.Range{{File: file, End: file.Size}}, Formats: []record.Format{Format{}}}, record.Query{Verbatim: true})
			var rows []byte
			testenv.Must(t, reader.Each(context.Background(), func(batch *record.Batch) error {
				for i := range batch.Records {
					rows = shape{}.AppendRow(rows, batch.Record(i).Text(), "count", 300)
				}
				return nil
			}))
			stats, _ := reader.Stats()
			var written strings.Builder
			w, err := stats.Table.Shape.NewWriter(&written, "count")
			testenv.Must(t, err)
			_, err = w.Write(rows)
			testenv.Must(t, err)
			testenv.Must(t, w.Close())

			want := columnsIn(writer)
			want["count"] = []string{"300", "300", "300"}
			checkColumns(t, store(t, written.String()), want, 1<<20)
		})
	}
}

func TestMembersHaveTheirStructure(t *testing.T) {
	want := []string{
		`actor={"id":7,"login":"ann"} tags=["a","b\"c"] attrs={"k":1} grid=[[1,null],[],null,[2]] pairs=[{"a":1,"b":null},{"a":null,"b":"x"}] id=1 name="Zoë" day="2024-02-29"`,
		`actor={"id":null,"login":"bob"} tags=[] attrs={} grid=[[1,2]] pairs=[null] id=2 name="" day="1969-12-31"`,
		`id=3`,
	}
	for _, writer := range writers {
		file := store(t, load(t, writer))
		s, err := shapeOf(openFile(t, load(t, writer)))
		testenv.Must(t, err)
		rows, err := recordtest.Read(file, Format{}, record.Query{Verbatim: true}, file.Size, 1)
		testenv.Must(t, err)
		var got []string
		read := s.NewMemberReader()
		for _, row := range recordtest.Column(rows, 0) {
			cells, err := read([]byte(row))
			testenv.Must(t, err)
			var members []string
			for name := range strings.FieldsSeq("actor tags attrs grid pairs id name day") {
				if at := slices.IndexFunc(cells, func(c record.Cell) bool { return c.Column == name }); at >= 0 {
					members = append(members, name+"="+string(cells[at].Value))
				}
			}
			got = append(got, strings.Join(members, " "))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", writer, got, want)
		}
	}
}

func TestStringsAreWrittenPlainly(t *testing.T) {
	s, err := shapeOf(openFile(t, load(t, "pyarrow")))
	testenv.Must(t, err)
	p, err := s.parse()
	testenv.Must(t, err)
	var written strings.Builder
	w := newFile(&written, parquet.NewSchema("", parquet.Group{"name": p.schema.Fields()[1]}))
	_, err = w.WriteRows([]parquet.Row{{parquet.ValueOf("a").Level(0, 1, 0)}})
	testenv.Must(t, errors.Join(err, w.Close()))
	if got := openFile(t, written.String()).Metadata().RowGroups[0].Columns[0].MetaData.Encoding; !slices.Contains(got, format.Plain) {
		t.Errorf("the encodings are %v", got)
	}
}

func TestRowsMustHoldTheirIndex(t *testing.T) {
	for index, isRefused := range map[string]bool{
		`{"kind": "range", "name": "id", "start": 1, "stop": 2, "step": 1}`: true,
		`{"kind": "range", "name": null, "start": 0, "stop": 1, "step": 1}`: false,
		`"N"`: false,
	} {
		var content strings.Builder
		testenv.Must(t, parquet.Write(&content, []struct{ N int64 }{{1}}, parquet.KeyValueMetadata("pandas", `{"index_columns": [`+index+`]}`)))
		for _, fieldsOnly := range []bool{false, true} {
			_, err := recordtest.Read(store(t, content.String()), Format{}, record.Query{Fields: []string{"N"}, FieldsOnly: fieldsOnly}, 1<<20, 1)
			if (err != nil) != (isRefused && !fieldsOnly) {
				t.Errorf("%s, with only fields %t: got %v", index, fieldsOnly, err)
			}
		}
	}
}

func TestListsAreUnpackedIntoValues(t *testing.T) {
	file := store(t, load(t, "duckdb"))
	for where, want := range map[string]string{"id!=0": `1 2 3 a b"c 1 2 1 2`, "id=2": "2 1 2", "tags=[]": "2 1 2", "~bob": "2 1 2"} {
		split := record.Split{Ranges: []record.Range{{File: file, End: file.Size}}, Formats: []record.Format{Format{}}, Where: []string{where}}
		var got []string
		testenv.Must(t, record.NewReader(split, record.Query{Unit: record.Values, Fields: []string{"tags", "grid", "id"}}).Each(t.Context(), func(b *record.Batch) error {
			for _, value := range b.Records {
				got = append(got, string(value.In(b.Text)))
			}
			return nil
		}))
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
			t.Errorf("where %s: got %q, want %s", where, got, want)
		}
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	whole := load(t, "duckdb")
	for _, c := range []struct{ content, field, want string }{
		{whole, "login", `no record has the field "login"; the fields are ["id" "name" "actor.id"`},
		{whole[:len(whole)-1], "id", "it is damaged"},
		{whole[:4] + strings.Repeat("\xff", 40) + whole[44:], "id", "it is damaged"},
		{"id\n1\n", "id", "it is damaged, or is not Parquet"},
		{"", "id", "it is damaged, or is not Parquet"},
	} {
		_, err := recordtest.Read(store(t, c.content), Format{}, record.Query{Fields: []string{c.field}}, 1<<20, 1)
		if !strings.Contains(fmt.Sprint(err), "t.parquet: "+c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestDecimalInBytesIsReadAsANumber(t *testing.T) {
	var content strings.Builder
	w := parquet.NewWriter(&content, parquet.NewSchema("prices", parquet.Group{"price": parquet.Decimal(2, 9, parquet.ByteArrayType)}))
	_, err := w.WriteRows([]parquet.Row{{parquet.ByteArrayValue([]byte{0x04, 0xd2})}, {parquet.ByteArrayValue([]byte{0xfb})}})
	testenv.Must(t, errors.Join(err, w.Close()))
	checkColumns(t, store(t, content.String()), map[string][]string{"price": {"12.34", "-0.05"}}, 1<<20)
}

func TestNotesOfArrowAreWrittenAgain(t *testing.T) {
	const want = "in Europe/Paris"
	var content strings.Builder
	testenv.Must(t, parquet.Write(&content, []struct{ When int64 }{{1}}, parquet.KeyValueMetadata("ARROW:schema", want)))
	s, err := shapeOf(openFile(t, content.String()))
	testenv.Must(t, err)
	var written strings.Builder
	w, err := s.NewWriter(&written, "")
	testenv.Must(t, err)
	testenv.Must(t, w.Close())
	if got, _ := openFile(t, written.String()).Lookup("ARROW:schema"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSampleOfEmptyStrings(t *testing.T) {
	type row struct{ Text string }
	var content strings.Builder
	testenv.Must(t, parquet.Write(&content, []row{{}, {}}))
	pick := func(sample record.Sample) (int, error) { return len(sample.Rows[1][0]), nil }
	if rows, err := recordtest.Read(store(t, content.String()), Format{}, record.Query{Pick: pick}, 1<<20, 1); err != nil || len(rows) != 2 {
		t.Errorf("got %v, %v", rows, err)
	}
}
