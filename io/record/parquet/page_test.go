package parquet

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

// drawColumn returns a file with one column of any type, encoding and repetition.
func drawColumn(t *rapid.T) string {
	leaf := rapid.SampledFrom([]parquet.Type{
		parquet.BooleanType, parquet.Int32Type, parquet.Int64Type, parquet.Int96Type, parquet.FloatType, parquet.DoubleType,
		parquet.ByteArrayType, parquet.FixedLenByteArrayType(3), parquet.FixedLenByteArrayType(16),
	}).Draw(t, "type")
	encodings := []encoding.Encoding{&parquet.Plain, &parquet.RLEDictionary}
	if leaf.Kind() == parquet.ByteArray {
		encodings = append(encodings, &parquet.DeltaByteArray, &parquet.DeltaLengthByteArray)
	}
	node := parquet.Encoded(parquet.Leaf(leaf), rapid.SampledFrom(encodings).Draw(t, "encoding"))
	least, most, defined := 1, 1, 0
	switch rapid.IntRange(0, 2).Draw(t, "repetition") {
	case 1:
		node, least, defined = parquet.Optional(node), 0, 1
	case 2:
		node, least, most, defined = parquet.Repeated(node), 0, 4, 1
	}
	size := widthOf(leaf)
	value := rapid.SliceOfN(rapid.ByteRange(0, 1), size, max(size, rapid.IntRange(0, 1).Draw(t, "longest")))
	var content strings.Builder
	w := parquet.NewWriter(&content, parquet.NewSchema("t", parquet.Group{"c": node}),
		parquet.PageBufferSize(rapid.IntRange(1, 200).Draw(t, "page")), parquet.DataPageVersion(rapid.IntRange(1, 2).Draw(t, "version")))
	for _, values := range rapid.SliceOfN(rapid.SliceOfN(value, least, most), 1, 60).Draw(t, "rows") {
		row := parquet.Row{parquet.NullValue().Level(0, 0, 0)}
		for i, v := range values {
			row = append(row[:i], leaf.Kind().Value(v).Level(min(i, 1), defined, 0))
		}
		_, err := w.WriteRows([]parquet.Row{row})
		testenv.Must(t, err)
	}
	testenv.Must(t, w.Close())
	return content.String()
}

func TestPagesHoldTheValuesThatTheLibraryGives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := drawColumn(t)
		library, reader := openFile(t, content).RowGroups()[0].Rows(), openColumn(t, content)
		defer library.Close()
		defer reader.close()
		for c := &reader.columns[0]; reader.row < reader.rows; {
			rows, err := reader.next()
			testenv.Must(t, err)
			for row := range rows {
				var got parquet.Row
				for at := c.start(row); at < c.start(row+1); at++ {
					repetition, definition := c.page.levels(at)
					got = append(got, c.toWrite(c.page.value(at), repetition, definition))
				}
				want := make([]parquet.Row, 1)
				if n, _ := library.ReadRows(want); n != 1 || !got.Equal(want[0]) {
					t.Fatalf("got %+v, want %+v", got, want[0])
				}
			}
		}
	})
}

// cutPages are as old writers make them, which may end a page within a row. Each takes the memory of the one before.
type cutPages struct {
	parquet.Pages
	parquet.Page
	// left has a letter for each value, a capital where a row starts, and a bar between pages.
	left   string
	memory []byte
}

func (p *cutPages) ReadPage() (parquet.Page, error) {
	if p.left == "" {
		return nil, io.EOF
	}
	page, rest, _ := strings.Cut(p.left, "|")
	p.memory, p.left = append(p.memory[:0], page...), rest
	return p, nil
}

func (p *cutPages) NumValues() int64               { return int64(len(p.memory)) }
func (p *cutPages) NumNulls() int64                { return 0 }
func (p *cutPages) Dictionary() parquet.Dictionary { return nil }
func (p *cutPages) Data() encoding.Values          { return encoding.FixedLenByteArrayValues(p.memory, 1) }
func (p *cutPages) DefinitionLevels() []byte       { return slices.Repeat([]byte{1}, len(p.memory)) }

func (p *cutPages) RepetitionLevels() (levels []byte) {
	for _, letter := range p.memory {
		levels = append(levels, letter/'a')
	}
	return levels
}

func TestListOutlivesItsPages(t *testing.T) {
	for _, pages := range []string{"AbcDEf", "A|b|c|D|E|f", "Ab||cDE|f", "Abc|D|Ef", "A|bcD|Ef"} {
		c := &column{kind: parquet.FixedLenByteArray, width: 1, defined: 1, repeated: true}
		r := columnReader{column: c, pages: pageReader{column: c, source: &cutPages{left: pages, memory: make([]byte, 0, 8)}}}
		for _, want := range []string{"Abc", "D", "Ef"} {
			_, err := r.moveOn(0)
			testenv.Must(t, err)
			var got []byte
			for at := r.start(0); at < r.start(1); at++ {
				got = append(got, r.page.value(at)...)
			}
			if r.current = 1; string(got) != want {
				t.Errorf("in %s: got %s, want %s", pages, got, want)
			}
		}
		if _, err := r.moveOn(0); !errors.Is(err, errFewerValues) {
			t.Errorf("beyond the last row of %s: got %v", pages, err)
		}
	}
}

func TestColumnsWithoutData(t *testing.T) {
	for _, way := range []encoding.Encoding{&parquet.Plain, &parquet.RLEDictionary, &parquet.DeltaByteArray} {
		var content strings.Builder
		text := parquet.Encoded(parquet.String(), way)
		w := parquet.NewWriter(&content, parquet.NewSchema("t", parquet.Group{
			"empty": parquet.Optional(text), "list": parquet.Repeated(text), "none": parquet.Optional(parquet.Leaf(parquet.NullType)),
			"nothing": parquet.Leaf(parquet.NullType),
		}))
		empty := parquet.ByteArrayValue([]byte{})
		_, err := w.WriteRows([]parquet.Row{
			{empty.Level(0, 1, 0), empty.Level(0, 1, 1), parquet.NullValue().Level(0, 0, 2), parquet.NullValue().Level(0, 0, 3)},
			{parquet.NullValue().Level(0, 0, 0), empty.Level(0, 1, 1), parquet.NullValue().Level(0, 0, 2), parquet.NullValue().Level(0, 0, 3)},
		})
		testenv.Must(t, errors.Join(err, w.Close()))
		checkColumns(t, store(t, content.String()), map[string][]string{"empty": {"", null}, "list": {`[""]`, `[""]`}, "none": {null, null}, "nothing": {null, null}}, 1<<20)
	}
}

// emptyTexts is a page for which the library has needed no memory.
type emptyTexts struct{ parquet.Page }

func (emptyTexts) Data() encoding.Values { return encoding.ByteArrayValues(nil, []uint32{0, 0}) }

func TestEmptyTextIsNoNull(t *testing.T) {
	r := pageReader{column: &column{kind: parquet.ByteArray}}
	if r.takeData(emptyTexts{}); r.whole.value(0) == nil {
		t.Error("got a null")
	}
}

func TestNullsOfALargePageTakeLittleMemory(t *testing.T) {
	type sparse struct {
		Number *int64 `parquet:"number,optional"`
	}
	rows := make([]sparse, 50_000)
	for i := 0; i < len(rows); i += 999 {
		rows[i].Number = new(int64(i))
	}
	var content strings.Builder
	testenv.Must(t, parquet.Write(&content, rows, parquet.PageBufferSize(1<<24)))
	reader := openColumn(t, content.String())
	defer reader.close()
	for c := &reader.columns[0]; reader.row < reader.rows; {
		first := reader.row
		ready, err := reader.next()
		testenv.Must(t, err)
		if c.pages.whole.size != len(rows) || cap(c.pages.entries) > 2*batchSize {
			t.Fatalf("a page of %d values has %d entries", c.pages.whole.size, cap(c.pages.entries))
		}
		for i := range ready {
			row, value := first+int64(i), c.page.value(c.start(i))
			if (value != nil) != (row%999 == 0) || value != nil && integer(value) != row {
				t.Fatalf("row %d has %v", row, value)
			}
		}
	}
}

func openColumn(t testenv.Failer, content string) *groupReader {
	file := openFile(t, content)
	columns, err := columnsOf(file.Schema())
	testenv.Must(t, err)
	return (&source{columns: columns}).openGroup(group{RowGroup: file.RowGroups()[0]}, []int{0})
}

func openFile(t testenv.Failer, content string) *parquet.File {
	file, err := parquet.OpenFile(strings.NewReader(content), int64(len(content)))
	testenv.Must(t, err)
	return file
}
