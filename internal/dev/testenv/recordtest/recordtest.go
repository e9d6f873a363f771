// Package recordtest reads files in the tests of formats.
package recordtest

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

// Missing stands for a field that a record lacks.
const Missing = "<missing>"

// Store writes a file, and returns it as a listing would.
func Store(t testenv.Failer, path, content string) record.File {
	testenv.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return record.NewFile(storage.Info{Path: storage.Path(path), Size: int64(len(content))})
}

// Read cuts a file into splits of one size, if its format allows, and reads each on several
// goroutines. It returns each record as its text and then its fields, in the order of positions.
func Read(file record.File, format record.Format, query record.Query, splitSize int64, goroutines int) ([][]string, error) {
	type found struct {
		position uint64
		row      []string
	}
	var all []found
	var mu sync.Mutex
	collect := func(batch *record.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for i := range batch.Records {
			r := batch.Record(i)
			row := []string{string(r.Text())}
			for field := range batch.Fields {
				value, ok := r.Field(field)
				if !ok {
					value = []byte(Missing)
				}
				row = append(row, string(value))
			}
			all = append(all, found{r.Position(), row})
		}
		return nil
	}
	if !format.Splittable(file) {
		splitSize = file.Size + 1
	}
	for start := int64(0); start == 0 || start < file.Size; start += splitSize {
		split := record.Split{Ranges: []record.Range{{File: file, Start: start, End: min(start+splitSize, file.Size)}}, Formats: []record.Format{format}}
		reader := record.NewReader(split, query)
		var group errgroup.Group
		for range goroutines {
			group.Go(func() error { return reader.Each(context.Background(), collect) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(all, func(a, b found) int { return cmp.Compare(a.position, b.position) })
	var rows [][]string
	for _, f := range all {
		rows = append(rows, f.row)
	}
	return rows, nil
}

// Column returns what each row has at an index.
func Column(rows [][]string, index int) (values []string) {
	for _, row := range rows {
		values = append(values, row[index])
	}
	return values
}
