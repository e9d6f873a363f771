package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

func pack(t testing.TB, c Codec, text []byte) []byte {
	var packed bytes.Buffer
	w, err := c.NewWriter(&packed)
	testenv.Must(t, err)
	finish(t, w, text)
	return packed.Bytes()
}

func finish(t testing.TB, w io.WriteCloser, text []byte) {
	_, err := w.Write(text)
	testenv.Must(t, errors.Join(err, w.Close()))
}

func unpack(c Codec, packed io.Reader) ([]byte, error) {
	r, err := c.NewReader(packed)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, 64<<20))
}

func sample(size int) (text []byte) {
	for random := rand.New(rand.NewPCG(1, 2)); len(text) < size; {
		text = fmt.Appendf(text, "line %d\n", random.IntN(5000))
	}
	return text[:size]
}

func TestConcatenatedMembers(t *testing.T) {
	for _, c := range all {
		var packed, want []byte
		for _, size := range []int{0, 10, 0, 2_500_000, snappyBlocks.chunkSize} {
			packed, want = append(packed, pack(t, c, sample(size))...), append(want, sample(size)...)
		}
		if got, err := unpack(c, bytes.NewReader(packed)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %d of %d bytes, %v", c, len(got), len(want), err)
		}
	}
}

// toolFrames returns text as the tools of LZ4 and snappy write it.
func toolFrames(t *testing.T, text []byte) map[Codec][]byte {
	var lz4Frame, snappyFrame bytes.Buffer
	finish(t, lz4.NewWriter(&lz4Frame), text)
	finish(t, s2.NewWriter(&snappyFrame, s2.WriterSnappyCompat()), text)
	return map[Codec][]byte{LZ4: lz4Frame.Bytes(), Snappy: snappyFrame.Bytes()}
}

func TestToolFrames(t *testing.T) {
	text := sample(300_000)
	for c, frame := range toolFrames(t, text) {
		if got, err := unpack(c, bytes.NewReader(slices.Concat(frame, frame))); err != nil || !bytes.Equal(got, slices.Concat(text, text)) {
			t.Errorf("%s: got %d bytes, %v", c, len(got), err)
		}
	}
}

func TestEveryTruncationFails(t *testing.T) {
	check := func(c Codec, packed []byte, whole ...int) {
		for size := 1; size < len(packed); size++ {
			if got, err := unpack(c, bytes.NewReader(packed[:size])); err == nil && !slices.Contains(whole, size) {
				t.Errorf("%s cut to %d of %d bytes gave %d without an error", c, size, len(packed), len(got))
			}
		}
	}
	for _, c := range all {
		member := pack(t, c, sample(500))
		check(c, slices.Concat(member, member), len(member))
	}
	frames := toolFrames(t, sample(500))
	check(LZ4, slices.Concat(frames[LZ4], frames[LZ4]), len(frames[LZ4]))
	check(Snappy, frames[Snappy], len("\xff\x06\x00\x00sNaPpY"))
}

func TestRefusals(t *testing.T) {
	type refusal struct {
		codec      Codec
		data, want string
	}
	refusals := []refusal{
		{Gzip, "", "cut short"},
		{Deflate, "", "cut short"},
		{Snappy, "\x7f\xff\xff\xff\x00\x00\x00\x01x", "limit"},
		{LZ4, "\x00\x00\x00\x09\x7f\xff\xff\xffx", "limit"},
		{Snappy, "\x00\x00\x00\x09\x00\x00\x00\x05\xff\xff\xff\xff\x07", "damaged"},
		{Zstd, "\x28\xb5\x2f\xfd\x00\xb0\x01\x00\x00", "window is above the limit"},
	}
	for _, c := range all {
		refusals = append(refusals, refusal{c, "plain text, misnamed\n", "damaged"},
			refusal{c, string(pack(t, c, sample(100))) + "and something more", c.Suffix()})
	}
	for _, r := range refusals {
		if _, err := unpack(r.codec, strings.NewReader(r.data)); !strings.Contains(fmt.Sprint(err), r.want) {
			t.Errorf("%s on %.30q: got %v, want %q", r.codec, r.data, err, r.want)
		}
	}
}

func TestFailureToReadIsNotDamage(t *testing.T) {
	for _, c := range all {
		packed := pack(t, c, sample(5000))
		for _, size := range []int{0, 100, len(packed)} {
			if _, err := unpack(c, io.MultiReader(bytes.NewReader(packed[:size]), iotest.ErrReader(os.ErrClosed))); !errors.Is(err, os.ErrClosed) {
				t.Errorf("%s after %d bytes: got %v", c, size, err)
			}
		}
	}
}

func FuzzBlocks(f *testing.F) {
	f.Add(pack(f, Snappy, sample(100)))
	f.Add(pack(f, LZ4, sample(100)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range []Codec{Snappy, LZ4} {
			_, _ = unpack(c, bytes.NewReader(data)) // it must not panic
			if got, err := unpack(c, bytes.NewReader(pack(t, c, data))); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%s changed the data: %v", c, err)
			}
		}
	})
}

func Example() {
	format := ForFile("part-r-00000.LZ4")
	var file bytes.Buffer
	w, _ := format.NewWriter(&file)
	_, _ = fmt.Fprintln(w, "Hadoop\t2")
	_ = w.Close()

	r, _ := format.NewReader(&file)
	_, _ = io.Copy(os.Stdout, r)
	// Output: Hadoop	2
}
