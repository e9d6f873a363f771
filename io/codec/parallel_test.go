package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"golang.org/x/sync/semaphore"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/dev/testenv"
)

func wantText(t *testing.T, c Codec, packed, want []byte) {
	t.Helper()
	if got, err := unpack(c, bytes.NewReader(packed)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: got %d of %d bytes, %v", c, len(got), len(want), err)
	}
	if helpers.Load() != 0 {
		t.Errorf("%d helpers are still taken", helpers.Load())
	}
}

func smallBlocks(t *testing.T, text []byte) []byte {
	var packed bytes.Buffer
	w, err := bzip2.NewWriter(&packed, &bzip2.WriterConfig{Level: 1})
	testenv.Must(t, err)
	finish(t, w, text)
	return packed.Bytes()
}

func TestBzip2ByBlocks(t *testing.T) {
	text := slices.Concat(sample(2_000_000), bytes.Repeat([]byte{'x'}, 2*eagerSize))
	packed := smallBlocks(t, text)
	wantText(t, Bzip2, packed, text)

	// Each block is whole, but the sum at the end shows that one is missing.
	cutter := &bzip2Cutter{source: bytes.NewReader(packed)}
	first, err := cutter.next()
	testenv.Must(t, err)
	lacking := bitString{}.append(packed, 0, 32).append(packed, 32+first.packed.size, 8*len(packed))
	if _, err := unpack(Bzip2, bytes.NewReader(lacking.bytes)); !errors.Is(err, fault.ErrInput) {
		t.Errorf("a missing block gave %v", err)
	}
}

func TestBlockThatHoldsAMagicNumber(t *testing.T) {
	text := sample(50_000)
	whole, err := (&bzip2Cutter{source: bytes.NewReader(smallBlocks(t, text))}).next()
	testenv.Must(t, err)
	block := whole.packed
	for _, seeking := range []bool{false, true} {
		units := []unit{bzip2Unit(bitString{}.append(block.bytes, 0, 1001)), bzip2Unit(bitString{}.append(block.bytes, 1001, block.size)), {wrongUnlessJoined: true}}
		if seeking { // it begins within the block before
			units = slices.Insert(units, 0, units[1])
		}
		reader := newParallelReader(func() (next unit, err error) {
			if len(units) == 0 {
				return next, io.EOF
			}
			next, units = units[0], units[1:]
			return next, nil
		})
		reader.seeking = seeking
		if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, text) {
			t.Errorf("seeking %v: got %d bytes, %v", seeking, len(got), err)
		}
	}
}

func TestManySmallMembers(t *testing.T) {
	text := sample(3_000_000)
	var bgzf, frames []byte
	for piece := range slices.Chunk(text, 60_000) {
		var member bytes.Buffer
		w := gzip.NewWriter(&member)
		w.Extra = []byte("BC\x02\x00..")
		finish(t, w, piece)
		binary.LittleEndian.PutUint16(member.Bytes()[16:], uint16(member.Len()-1))
		bgzf, frames = append(bgzf, member.Bytes()...), slices.Concat(frames, []byte("\x50\x2a\x4d\x18\x01\x00\x00\x00."), pack(t, Zstd, piece))
	}
	wantText(t, Zstd, frames, text)
	padding := make([]byte, 700)
	wantText(t, Gzip, slices.Concat(bgzf, padding), text)
	wantText(t, Gzip, slices.Concat(bgzf, pack(t, Gzip, text[:9]), padding, bgzf), slices.Concat(text, text[:9], text))
	for c, packed := range map[Codec][]byte{Gzip: bgzf, Zstd: frames} {
		if _, err := unpack(c, bytes.NewReader(packed[:len(packed)-3])); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%s that is cut short gave %v", c, err)
		}
	}
}

func TestLegacyLZ4(t *testing.T) {
	var packed bytes.Buffer
	w := lz4.NewWriter(&packed)
	testenv.Must(t, w.Apply(lz4.LegacyOption(true)))
	finish(t, w, sample(1000))
	wantText(t, LZ4, packed.Bytes(), sample(1000))
}

func TestZstdWindowMustFitTheMemory(t *testing.T) {
	var packed bytes.Buffer
	w, err := zstd.NewWriter(&packed, zstd.WithWindowSize(256<<20))
	testenv.Must(t, err)
	finish(t, w, sample(500_000))
	wantText(t, Zstd, packed.Bytes(), sample(500_000))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(900 << 20))
	if _, err := unpack(Zstd, &packed); !errors.Is(err, fault.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestWindowsTakeTurnsButNeverWaitForEver(t *testing.T) {
	defer func(usual time.Duration) { stall = usual }(stall)
	stall = 50 * time.Millisecond
	r := &room{shares: semaphore.NewWeighted(wholeRoom)}
	release := r.take(2, 3)
	if release == nil || r.take(2, 3) != nil {
		t.Fatal("the room was not given to just the first")
	}
	release()
	if r.take(2, 3) == nil {
		t.Error("the room was not given again")
	}
}
