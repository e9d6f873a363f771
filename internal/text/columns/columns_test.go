package columns

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/beamtally/beamtally/internal/dev/testenv"
)

func TestKeysKeepTheirColumnsAndTheirOrder(t *testing.T) {
	row := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 'a', 0xff}), 0, 3), 3, 3)
	pack := func(row [][]byte) []byte { return append(Append(Append(nil, row[0]), row[1]), row[2]...) }
	rapid.Check(t, func(t *rapid.T) {
		a, b := row.Draw(t, "a"), row.Draw(t, "b")
		if got, want := bytes.Compare(pack(a), pack(b)), slices.CompareFunc(a, b, bytes.Compare); got != want {
			t.Fatalf("the keys compare as %d, and the rows as %d", got, want)
		}
		first, rest := Cut(pack(a))
		second, third := Cut(rest)
		if got := [][]byte{first, second, third}; !slices.EqualFunc(got, a, bytes.Equal) {
			t.Fatalf("got %q", got)
		}
		if got := Leading(pack(a), 1); !bytes.Equal(got, Append(nil, a[0])) {
			t.Fatalf("the leading column is %q", got)
		}
	})
}
