package lines_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dsnet/compress/bzip2"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/recordtest"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/lines"
)

// streams packs each text by itself, in blocks of up to 100 kB.
func streams(t testenv.Failer, texts ...string) string {
	var packed bytes.Buffer
	for _, text := range texts {
		w, err := bzip2.NewWriter(&packed, &bzip2.WriterConfig{Level: 1})
		testenv.Must(t, err)
		_, err = w.Write([]byte(text))
		testenv.Must(t, err)
		testenv.Must(t, w.Close())
	}
	return packed.String()
}

func TestSectionsOfBzip2HaveEachLineOnce(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching(`[ab;\r\n]{0,6}`), 1, 8).Draw(t, "blocks")
		format := lines.Format{Terminator: rapid.SampledFrom([]string{"", "a;"}).Draw(t, "terminator")}
		plain := recordtest.Store(t, filepath.Join(dir, "plain"), strings.Join(texts, ""))
		want, err := recordtest.Read(plain, format, record.Query{}, 1000, 1)
		testenv.Must(t, err)
		file := recordtest.Store(t, filepath.Join(dir, "packed.bz2"), streams(t, texts...))
		file.Section = rapid.Int64Range(9, 80).Draw(t, "section")
		got, err := recordtest.Read(file, format, record.Query{}, rapid.Int64Range(20, 200).Draw(t, "split"), 2)
		if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, %v, want %q", got, err, want)
		}
	})
}

func TestSectionsWithinOneStream(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := make([]string, 30_000)
	for i := range want {
		want[i] = fmt.Sprint(random.Uint64())
	}
	text := strings.Join(want, "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	testenv.Must(t, err)
	read := func(packed string) ([]string, error) {
		file := recordtest.Store(t, filepath.Join(t.TempDir(), "packed.bz2"), packed)
		file.Section = 50_000
		rows, err := recordtest.Read(file, lines.Format{}, record.Query{}, 70_000, 2)
		return recordtest.Column(rows, 0), err
	}
	packed := streams(t, text)
	for _, whole := range []string{packed, streams(t, wide)} {
		if got, err := read(whole); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %d of %d lines, %v", len(got), len(want), err)
		}
	}
	for at := 20_000; at < len(packed); at += 35_000 {
		for _, damaged := range []string{packed[:at], packed[:at] + "damage" + packed[at+6:]} {
			if got, err := read(damaged); err == nil {
				t.Errorf("damage at %d gave %d lines", at, len(got))
			}
		}
	}
}
