package near

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"pgregory.net/rapid"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/dev/testenv/beamtest"
	"github.com/beamtally/beamtally/internal/dev/testenv/bruteforce"
)

func overlapOf(a, b string, width int) (both, either int) {
	s, first, second := shingler{width: width}, &shingled{}, &shingled{}
	s.read(first, []byte(a))
	s.read(second, []byte(b))
	var c comparer
	c.start(first)
	return c.overlap(second, 0)
}

func TestOverlapIsThatOfPlainSets(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a ", "b ", "A,", "É", "é", "longword", "longword1 ", "\n", "-", strings.Repeat("x ", 31), strings.Repeat("y", 4090)})
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(t, "text"), "") }
		shared, width := "z "+draw(), rapid.IntRange(1, 6).Draw(t, "width")
		a, b := draw()+shared, shared+draw()
		both, either := overlapOf(a, b, width)
		if wantBoth, wantEither := bruteforce.Shingles(a, width).Overlap(bruteforce.Shingles(b, width)); both != wantBoth || both > 0 && either != wantEither {
			t.Fatalf("got %d of %d, want %d of %d", both, either, wantBoth, wantEither)
		}
	})
}

func TestNoHashDecides(t *testing.T) {
	s, a, b := shingler{width: 2}, &shingled{}, &shingled{}
	s.read(a, []byte("same longer1than2eight"))
	s.read(b, []byte("same longer3than4eight"))
	b.codes, b.hashes = a.codes, a.hashes
	var c comparer
	c.start(a)
	if both, _ := c.overlap(b, 0); both != 0 {
		t.Errorf("texts with equal hashes have %d shingles in common", both)
	}
}

func TestWhatAWordIs(t *testing.T) {
	for a, b := range map[string]string{
		"Straße, ΟΔΌΣ!": "strasse οδός", "cafe\u0301 co\u00adop": "CAFÉ «coop»", "我们。学习": "我 们 学 习", "a_b—c": "a b c",
	} {
		if both, either := overlapOf(a, b, 1); both != either {
			t.Errorf("%q and %q have %d of %d words in common", a, b, both, either)
		}
	}
}

func TestPairsAtTheThresholdShareEnoughBands(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, threshold := range []float64{MinThreshold, 0.57, 0.7, 0.8, 0.9, 1} {
		for _, size := range []int{10, 100, 2000} {
			const pairs = 500
			l, missed := layoutFor(threshold), 0
			for range pairs {
				hashes := make([]uint64, size)
				for i := range hashes {
					hashes[i] = random.Uint64()
				}
				whole, part := make([]uint64, bands*l.rows), make([]uint64, bands*l.rows)
				sketch(part, slices.Clone(hashes[:int(math.Ceil(threshold*float64(size)))]))
				sketch(whole, hashes)
				shared := int64(0)
				for at := 0; at < len(whole); at += l.rows {
					if slices.Equal(whole[at:at+l.rows], part[at:at+l.rows]) {
						shared++
					}
				}
				if shared < max(l.enough, 1) {
					missed++
				}
			}
			if missed*100 > pairs {
				t.Errorf("%d of %d pairs of %d shingles at %v are missed", missed, pairs, size, threshold)
			}
		}
	}
}

func TestPositionSet(t *testing.T) {
	var set positionSet
	for i := range uint64(1000) {
		set.add(1<<50 + i*i*3)
	}
	for i := range uint64(1000) {
		if at := 1<<50 + i*i*3; !set.has(at) || set.has(at-1) || set.has(at+1) {
			t.Fatalf("wrong about %d or its neighbours", at)
		}
	}
}

func numbered(from, to int) string {
	var text strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&text, "w%d ", n)
	}
	return text.String()
}

func TestMain(m *testing.M) { os.Exit(beamtest.Main(m)) }

func TestDistinct(t *testing.T) {
	// Each is 0.81 similar to the one before, so the third stays because the second goes.
	chain := []string{numbered(0, 100), numbered(10, 110), numbered(20, 120)}
	beamtest.Run(t, "", func(s beam.Scope) {
		input := beamtest.Splits(t, s, slices.Concat(chain, []string{"One, two.", "one two", "one", "--", "++", "--", numbered(500, 599)}))
		passert.Equals(s, Distinct(s, input, Params{}), chain[0], chain[2], "One, two.", "one", "--", "++", numbered(500, 599))
		except := beamtest.Splits(t, s, []string{numbered(501, 600), "++", "ONE"})
		passert.Equals(s, Distinct(s, input, Params{Threshold: 0.6}, except), chain[0], "One, two.", "--")
	})
}

func TestStringsAreRefused(t *testing.T) {
	beamtest.Fails(t, fault.ErrParams, "only files can be read again", func(s beam.Scope) {
		Distinct(s, beam.Create(s, "a"), Params{})
	})
}

func TestCopiesAreFoundAmongTextsWithOneSketch(t *testing.T) {
	texts := []string{"\u2764\ufe0f", "\u2600\ufe0f", "*\u20e3", "#\u20e3"}
	for i := range 60 {
		texts = append(texts, numbered(0, 3000)+fmt.Sprint(i))
	}
	beamtest.Run(t, "", func(s beam.Scope) {
		passert.EqualsList(s, Distinct(s, beamtest.Splits(t, s, slices.Concat(texts, texts)), Params{Threshold: 1}), texts)
	})
}
