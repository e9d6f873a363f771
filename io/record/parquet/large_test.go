package parquet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/recordtest"
	"github.com/beamtally/beamtally/io/record"
)

type order struct {
	ID    int64    `parquet:"id"`
	Note  *string  `parquet:"note,optional"`
	Count int32    `parquet:"count"`
	Tags  []string `parquet:"tags,list"`
}

// storeOrders returns a file whose columns end their pages at different rows, and its rows as text.
func storeOrders(t *testing.T) (record.File, []string) {
	var content strings.Builder
	var rows []string
	w := parquet.NewGenericWriter[order](&content, parquet.PageBufferSize(3000), parquet.MaxRowsPerRowGroup(25_001))
	for i := range 60_000 {
		row, note := order{ID: int64(i) << 20, Count: int32(-i)}, null
		if i%7 > 0 {
			note = strings.Repeat(fmt.Sprint(i, " "), i%200)
			row.Note = &note
		}
		for tag := range i%4 + 2000*(i%9999/9998) { // some lists are longer than a read
			row.Tags = append(row.Tags, fmt.Sprint("t", i+tag))
		}
		tags, _ := json.Marshal(append([]string{}, row.Tags...))
		_, err := w.Write([]order{row})
		testenv.Must(t, err)
		rows = append(rows, fmt.Sprint(row.ID, "|", note, "|", row.Count, "|", string(tags)))
	}
	testenv.Must(t, w.Close())
	return store(t, content.String()), rows
}

func checkOrders(t *testing.T, file record.File, want []string) {
	t.Helper()
	for _, fieldsOnly := range []bool{false, true} {
		rows, err := recordtest.Read(file, Format{}, record.Query{Fields: []string{"id", "note", "count", "tags"}, FieldsOnly: fieldsOnly}, file.Size, 2)
		testenv.Must(t, err)
		var got []string
		for _, row := range rows {
			got = append(got, strings.Join(row[1:], "|"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %d rows that differ from the %d wanted", len(got), len(want))
		}
	}
}

// Both ways of writing make several small files, and join them.
func TestLargeTableIsCopiedInOrder(t *testing.T) {
	file, rows := storeOrders(t)
	checkOrders(t, file, rows)
	isWanted := func(position uint64) bool { return (position-file.Position)%5 != 3 }
	var want []string
	for i, row := range rows {
		if isWanted(file.Position + uint64(i)) {
			want = append(want, row)
		}
	}
	for _, unchanged := range []bool{false, true} {
		split := record.Split{Ranges: []record.Range{{File: file, End: file.Size}}, Formats: []record.Format{Format{}}}
		reader := record.NewReader(split, record.Query{Wanted: isWanted, Unchanged: unchanged})
		var chunks [][]byte
		testenv.Must(t, reader.Each(context.Background(), func(batch *record.Batch) error {
			var chunk []byte
			if batch.Packed != nil {
				chunk = slices.Clone(batch.Packed.Rows)
			}
			for i := range batch.Records {
				if r := batch.Record(i); isWanted(r.Position()) {
					chunk = shape{}.AppendRow(chunk, r.Text(), "", 1)
				}
			}
			chunks = append(chunks, chunk)
			return nil
		}))
		stats, _ := reader.Stats()
		var written strings.Builder
		w, err := stats.Table.Shape.NewWriter(&written, "")
		testenv.Must(t, err)
		for _, chunk := range chunks {
			_, err = w.Write(chunk)
			testenv.Must(t, err)
		}
		testenv.Must(t, w.Close())
		joined, err := parquet.OpenFile(strings.NewReader(written.String()), int64(written.Len()))
		testenv.Must(t, err)
		if groups := len(joined.RowGroups()); groups < 3 {
			t.Errorf("only %d files were joined", groups)
		}
		checkOrders(t, store(t, written.String()), want)
	}
}

func TestBatchOfLargeRowsStaysSmall(t *testing.T) {
	type flat struct {
		Text string `parquet:"text,dict"`
	}
	type withList struct {
		Text string `parquet:"text,dict"`
		Tags []string
	}
	const rows, size = 300, 200 << 10
	text := strings.Repeat("x", size)
	var flatFile, listFile strings.Builder
	testenv.Must(t, parquet.Write(&flatFile, slices.Repeat([]flat{{text}}, rows)))
	testenv.Must(t, parquet.Write(&listFile, slices.Repeat([]withList{{Text: text}}, rows)))
	for _, content := range []string{flatFile.String(), listFile.String()} {
		for _, query := range []record.Query{{}, {Fields: []string{"text"}, FieldsOnly: true}} {
			file, read, largest := store(t, content), 0, 0
			reader := record.NewReader(record.Split{Ranges: []record.Range{{File: file, End: file.Size}}, Formats: []record.Format{Format{}}}, query)
			testenv.Must(t, reader.Each(t.Context(), func(batch *record.Batch) error {
				read, largest = read+len(batch.Records), max(largest, len(batch.Text))
				return nil
			}))
			if read != rows || largest > batchBytes+2*size {
				t.Errorf("got %d rows, in batches of up to %d bytes", read, largest)
			}
		}
	}
}

// reusedPage gives one value at a time, each in the memory of the one before.
type reusedPage struct {
	parquet.ColumnChunkValueReader
	memory [1]byte
	// left has a capital letter where a row starts.
	left string
}

func (p *reusedPage) ReadValues(values []parquet.Value) (int, error) {
	if p.left == "" {
		return 0, io.EOF
	}
	p.memory[0], p.left = p.left[0], p.left[1:]
	values[0] = parquet.ByteArrayValue(p.memory[:]).Level(int(p.memory[0]/'a'), 1, 0)
	return 1, nil
}

func TestListOutlivesItsPages(t *testing.T) {
	r := columnReader{column: &column{repeated: true}, pages: &reusedPage{left: "AbcDEf"}, readSize: 1}
	for _, want := range []string{"[A b c]", "[D]", "[E f]"} {
		ready, err := r.moveOn(0)
		testenv.Must(t, err)
		r.current = ready
		if got := fmt.Sprint(r.between(0, ready)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := r.moveOn(0); !errors.Is(err, errFewerValues) {
		t.Errorf("beyond the last row: got %v", err)
	}
}
