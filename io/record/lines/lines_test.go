package lines

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/storage"
)

type result struct {
	units         []string
	lines, stored int64
}

const utf8BOM = "\ufeff"

// read cuts a file into splits of one size, and reads each on several goroutines.
func read(file record.File, format Format, unit record.Unit, splitSize int64, goroutines int) (result, error) {
	type found struct {
		position uint64
		text     string
	}
	var all []found
	var got result
	var mu sync.Mutex
	if !format.Splittable(file) {
		splitSize = file.Size + 1
	}
	for start := int64(0); start == 0 || start < file.Size; start += splitSize {
		split := record.Split{Ranges: []record.Range{{File: file, Start: start, End: min(start+splitSize, file.Size)}}, Formats: []record.Format{format}}
		reader := record.NewReader(split, record.Query{Unit: unit})
		var group errgroup.Group
		for range goroutines {
			group.Go(func() error {
				return reader.Each(context.Background(), func(batch *record.Batch) error {
					mu.Lock()
					defer mu.Unlock()
					for i := range batch.Records {
						all = append(all, found{batch.Record(i).Position(), string(batch.Record(i).Text())})
					}
					return nil
				})
			})
		}
		if err := group.Wait(); err != nil {
			return got, err
		}
		stats, _ := reader.Stats()
		got.lines, got.stored = got.lines+stats.Records, got.stored+stats.Bytes
	}
	slices.SortFunc(all, func(a, b found) int { return cmp.Compare(a.position, b.position) })
	for _, f := range all {
		got.units = append(got.units, f.text)
	}
	return got, nil
}

func plainLines(text, delimiter string) []string {
	lines := regexp.MustCompile(cmp.Or(regexp.QuoteMeta(delimiter), "\r\n|\r|\n")).Split(strings.TrimPrefix(text, utf8BOM), -1)
	if lines[len(lines)-1] == "" {
		return lines[:len(lines)-1]
	}
	return lines
}

func store(t rapid.TB, path, content string) record.File {
	testenv.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return record.NewFile(storage.Info{Path: storage.Path(path), Size: int64(len(content))})
}

func TestLinesDoNotDependOnHowTheyAreRead(t *testing.T) {
	dir := t.TempDir()
	property := func(t *rapid.T) {
		pieces := []string{"a", "b", " ", "\n", "\r", "\r\n", ";", "<>", "<", "é", utf8BOM, strings.Repeat("x", 1024)}
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "text"), "")
		name, content := "plain", text
		switch rapid.IntRange(0, 4).Draw(t, "form") {
		case 0:
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, _ = w.Write([]byte(text))
			testenv.Must(t, w.Close())
			name, content = "packed.gz", packed.String()
		case 1:
			content, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(strings.TrimPrefix(text, utf8BOM))
		}
		sizes := rapid.SampledFrom([]int{1, 2, 3, 7, 100, 1 << 20})
		format := Format{
			Terminator: rapid.SampledFrom([]string{"", "", "", ";", ";;", "<>", "\r\n", "a b"}).Draw(t, "delimiter"),
			Text:       blocks.Settings{BlockSize: sizes.Draw(t, "block"), PieceSize: int64(sizes.Draw(t, "piece"))},
		}
		unit := rapid.SampledFrom([]record.Unit{record.Whole, record.Words}).Draw(t, "unit")
		got, err := read(store(t, filepath.Join(dir, name), content), format, unit, int64(sizes.Draw(t, "split")), rapid.IntRange(1, 3).Draw(t, "goroutines"))
		testenv.Must(t, err)

		lines := plainLines(text, format.Terminator)
		want := result{lines, int64(len(lines)), int64(len(content))}
		if unit == record.Words {
			want.units = strings.Fields(strings.Join(lines, " "))
		}
		for i := 0; format.Terminator == "" && i < len(want.units); i++ {
			want.units[i] = strings.TrimPrefix(want.units[i], utf8BOM)
			for unit == record.Words && strings.HasPrefix(want.units[i], utf8BOM) {
				want.units[i] = want.units[i][len(utf8BOM):]
			}
		}
		want.units = slices.DeleteFunc(want.units, func(word string) bool { return unit == record.Words && word == "" })
		if !slices.Equal(got.units, want.units) || got.lines != want.lines || got.stored != want.stored {
			t.Fatalf("got %#v\nwant %#v", got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			property(t)
		}
	})
}

func TestLimitIsExact(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	rapid.Check(t, func(t *rapid.T) {
		const limit = 600
		size := limit + rapid.IntRange(-1, 1).Draw(t, "excess")
		text := rapid.SampledFrom([]string{"", "a\n"}).Draw(t, "before") + strings.Repeat("x", size) +
			rapid.SampledFrom([]string{"", "\r", "\r\nb"}).Draw(t, "after")
		format := Format{Text: blocks.Settings{MaxLine: limit, BlockSize: rapid.SampledFrom([]int{1, 64, 4096}).Draw(t, "block")}}
		_, err := read(store(t, path, text), format, record.Whole, rapid.Int64Range(1, 1000).Draw(t, "split"), 1)
		if (size > limit) != strings.Contains(fmt.Sprint(err), path+": it has a line longer") {
			t.Fatalf("a line of %d gave %v", size, err)
		}
	})
}

func TestFileThatChangesAfterListing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	listed := store(t, path, "a\nb\n")
	store(t, path, "a\nb\nc\n")
	if got, err := read(listed, Format{}, record.Whole, 3, 1); err != nil || !slices.Equal(got.units, []string{"a", "b"}) {
		t.Errorf("a file that grew gave %q, %v", got.units, err)
	}
	store(t, path, "a\n")
	if _, err := read(listed, Format{}, record.Whole, 3, 1); !strings.Contains(fmt.Sprint(err), path+": the file became shorter") {
		t.Errorf("a file that shrank gave %v", err)
	}
	testenv.Must(t, os.Remove(path))
	if _, err := read(listed, Format{}, record.Whole, 3, 1); !strings.Contains(fmt.Sprint(err), path) {
		t.Errorf("a file that vanished gave %v", err)
	}
}
