package pipelines_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/transforms/dedup"
)

// firstOfEachKey returns the only part that a dedup by the field "key" makes of a file.
func firstOfEachKey(t *testing.T, name, content, part string) string {
	dir := t.TempDir()
	testenv.WriteFile(t, filepath.Join(dir, name), content)
	files := filesIn(dir, name, "out")
	_, err := run("direct", func(ctx context.Context, p *pipelines.Pipeline) (*pipelines.Job, error) {
		return p.Dedup(ctx, files, dedup.Params{Fields: []string{"key"}, Order: dedup.FirstSeen}, false)
	})
	testenv.Must(t, err)
	return testenv.Snapshot(t, files.Output.Dir)[part]
}

// Such a file is copied in pieces, and its quoted lines look like rows.
func TestLargeCSVKeepsItsOrder(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(1, 2)), map[int]bool{}
	var all, want strings.Builder
	for all.Len() < 2*engine.PieceSize+1<<20 {
		key := random.IntN(all.Len()/200 + 1)
		row := fmt.Sprintf("%d,\"é%s\",%d\n", key, strings.Repeat("\n1,\"\"a\"\",2", random.IntN(20)), all.Len())
		all.WriteString(row)
		if !seen[key] {
			seen[key] = true
			want.WriteString(row)
		}
	}
	const header = "key,note,offset\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(header + all.String())
	testenv.Must(t, err)
	for name, content := range map[string]string{
		"plain":  header + all.String(),
		"marked": "\ufeffsep=,\n" + header + strings.TrimSuffix(all.String(), "\n"),
		"UTF-16": wide,
	} {
		if got := firstOfEachKey(t, "in.csv", content, "part-r-00000"); got != header+want.String() {
			t.Errorf("%s: got %d bytes, want %d", name, len(got), len(header)+want.Len())
		}
	}
}

// A table is copied column by column.
func TestLargeParquetKeepsItsOrderAndItsNulls(t *testing.T) {
	type order struct {
		Key     int64    `parquet:"key"`
		Country string   `parquet:"country,dict"`
		Note    *string  `parquet:"note"`
		Total   *float64 `parquet:"total"`
		Paid    *bool    `parquet:"paid"`
	}
	random, seen := rand.New(rand.NewPCG(3, 4)), map[int64]bool{}
	var all, want []order
	for i := range 100_000 {
		row := order{Key: random.Int64N(60_000), Country: fmt.Sprint("c", i%7)}
		if random.IntN(3) > 0 {
			row.Note, row.Paid = new(strings.Repeat("n", i%5)), new(i%2 == 0)
		}
		if random.IntN(2) > 0 {
			row.Total = new(float64(i) / 4)
		}
		if all = append(all, row); !seen[row.Key] {
			seen[row.Key], want = true, append(want, row)
		}
	}
	var file bytes.Buffer
	testenv.Must(t, parquet.Write(&file, all, parquet.MaxRowsPerRowGroup(30_000)))
	part := firstOfEachKey(t, "in.parquet", file.String(), "part-r-00000.parquet")
	got, err := parquet.Read[order](strings.NewReader(part), int64(len(part)))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d rows, want %d: %v", len(got), len(want), err)
	}
}
