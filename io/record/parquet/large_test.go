package parquet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
func storeOrders(t *testing.T, pageSize int) (record.File, []string) {
	var content strings.Builder
	var rows []string
	w := parquet.NewGenericWriter[order](&content, parquet.PageBufferSize(pageSize), parquet.MaxRowsPerRowGroup(25_001))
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
	for _, pageSize := range []int{3000, 1 << 20} {
		t.Run(fmt.Sprint(pageSize), func(t *testing.T) { copyOrders(t, pageSize) })
	}
}

func copyOrders(t *testing.T, pageSize int) {
	file, rows := storeOrders(t, pageSize)
	checkOrders(t, file, rows)
	isWanted := func(position uint64) bool { // by turns most rows, and few
		row := position - file.Position
		return row/700%3 > 0 && row%5 != 3 || row%31 == 0
	}
	var want []string
	for i, row := range rows {
		if isWanted(file.Position + uint64(i)) {
			want = append(want, row)
		}
	}
	for _, unchanged := range []bool{false, true} {
		split := record.Split{Ranges: []record.Range{{File: file, End: file.Size}}, Formats: []record.Format{Format{}}}
		reader := record.NewReader(split, record.Query{Verbatim: true, Wanted: isWanted, Unchanged: unchanged})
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
		if groups := len(openFile(t, written.String()).RowGroups()); groups < 3 {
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
	type plain struct {
		Text string `parquet:"text,plain"`
	}
	var flatFile, listFile, plainFile strings.Builder
	testenv.Must(t, parquet.Write(&plainFile, slices.Repeat([]plain{{text}}, rows)))
	testenv.Must(t, parquet.Write(&flatFile, slices.Repeat([]flat{{text}}, rows)))
	testenv.Must(t, parquet.Write(&listFile, slices.Repeat([]withList{{Text: text}}, rows)))
	for _, content := range []string{flatFile.String(), listFile.String(), plainFile.String()} {
		for _, query := range []record.Query{{Verbatim: true}, {Fields: []string{"text"}, FieldsOnly: true}} {
			if read, largest := largestBatch(t, content, query); read != rows || largest > batchBytes+2*size {
				t.Errorf("got %d rows, in batches of up to %d bytes", read, largest)
			}
		}
	}
}

func TestBatchOfManyColumnsStaysSmall(t *testing.T) {
	const columns = 2000
	schema, row := parquet.Group{}, parquet.Row{}
	for i := range columns {
		schema[fmt.Sprint("c", i)], row = parquet.Int(64), append(row, parquet.Int64Value(7).Level(0, 0, i))
	}
	var content strings.Builder
	w := parquet.NewWriter(&content, parquet.NewSchema("wide", schema), parquet.PageBufferSize(8<<10))
	_, err := w.WriteRows(slices.Repeat([]parquet.Row{row}, 200))
	testenv.Must(t, errors.Join(err, w.Close()))
	if read, largest := largestBatch(t, content.String(), record.Query{Verbatim: true}); read != 200 || largest > batchBytes+1 {
		t.Errorf("got %d rows, in batches of up to %d bytes", read, largest)
	}
}

func largestBatch(t *testing.T, content string, query record.Query) (rows, size int) {
	file := store(t, content)
	reader := record.NewReader(record.Split{Ranges: []record.Range{{File: file, End: file.Size}}, Formats: []record.Format{Format{}}}, query)
	testenv.Must(t, reader.Each(t.Context(), func(batch *record.Batch) error {
		rows, size = rows+len(batch.Records), max(size, len(batch.Text))
		return nil
	}))
	return rows, size
}
