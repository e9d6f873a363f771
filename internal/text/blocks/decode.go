package blocks

import (
	"bytes"
	"encoding/binary"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/beamtally/beamtally/fault"
)

// signatureSize is how much of a file's start tells what it is.
const signatureSize = 1024

const utf8BOM = "\xef\xbb\xbf"

// ParseEncoding returns the standard name of an encoding, or "" for UTF-8.
func ParseEncoding(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement {
		return "", fault.Params("unknown encoding %q: use a name such as windows-1252, gbk, shift_jis or utf-16le", name)
	}
	if found == unicode.UTF8 {
		return "", nil
	}
	return htmlindex.Name(found)
}

// needsDecoding reports whether a file that starts with head is not read as it is.
func (s Settings) needsDecoding(head []byte) bool {
	return s.Encoding != "" || !s.Raw && (bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")))
}

// decode returns r as UTF-8. A byte order mark overrides the settings' encoding.
func (s Settings) decode(r io.Reader) (io.Reader, error) {
	fallback := encoding.Nop
	if s.Encoding != "" {
		var err error
		if fallback, err = htmlindex.Get(s.Encoding); err != nil {
			return nil, err
		}
	}
	return transform.NewReader(r, unicode.BOMOverride(fallback.NewDecoder())), nil
}

// signatures are the starts of files that people mistake for text, with advice.
var signatures = []struct{ magic, what string }{
	{"\x1f\x8b\x08", "gzip data; give it the suffix .gz, or pipe it through zcat"},
	{"\x28\xb5\x2f\xfd", "zstd data; give it the suffix .zst, or pipe it through zstdcat"},
	{"\x04\x22\x4d\x18", "LZ4 data; give it the suffix .lz4"},
	{"\xff\x06\x00\x00sNaPpY", "snappy data; give it the suffix .snappy"},
	{"\xfd7zXZ\x00", "xz data; give it the suffix .xz, or pipe it through xzcat"},
	{"\x02\x21\x4c\x18", "LZ4 data; give it the suffix .lz4"},
	{"\x50\x2a\x4d\x18", "zstd data; give it the suffix .zst, or pipe it through zstdcat"},
	{"\x1f\x9d\x90", "the data of compress; pipe it through zcat"},
	{"\x5d\x00\x00", "LZMA data; pipe it through lzcat"},
	{"\x89LZO\x00", "LZO data; pipe it through lzop -dc"},
	{"PK\x03\x04", "a zip archive or an Office document; unpack it, or save it as text"},
	{"\xd0\xcf\x11\xe0\xa1\xb1", "an Office document; save it as text"},
	{"7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it"},
	{"Rar!\x1a\x07", "a RAR archive; unpack it"},
	{"%PDF-", "a PDF document; extract its text, with pdftotext for one"},
	{"\x89PNG\r\n", "a PNG image"},
	{"\xff\xd8\xff", "a JPEG image"},
	{"\x7fELF", "a program"},
	{"SQLite format 3\x00", "an SQLite database; export it as text"},
	{"PAR1\x15", "a Parquet file; add textfile.Params.Format=parquet"},
	{"ARROW1\x00\x00", "an Arrow or Feather file; export it as Parquet or text"},
	{"Obj\x01", "an Avro file; export it as Parquet or text"},
	{"SEQ\x06", "a SequenceFile; export it with hadoop fs -text"},
	{"\xff\xfe\x00\x00", "UTF-32; convert it with iconv -f utf-32 -t utf-8"},
	{"\x00\x00\xfe\xff", "UTF-32; convert it with iconv -f utf-32 -t utf-8"},
}

// checkText refuses a file whose start shows that it is not text.
func (s Settings) checkText(head []byte) error {
	if s.Raw {
		return nil
	}
	has := func(at int, magic string) bool { return len(head) >= at && bytes.HasPrefix(head[at:], []byte(magic)) }
	for _, signature := range signatures {
		if has(0, signature.magic) {
			return fault.Input("it is not UTF-8 text but %s", signature.what)
		}
	}
	switch {
	case has(0, "BZh") && has(4, "1AY&SY"):
		return fault.Input("it is not text but bzip2 data; give it the suffix .bz2, or pipe it through bzcat")
	case has(0, "ORC") && (has(5, "\x00") || has(3, "\n") && bytes.IndexByte(head, 0) >= 0): // compressed, or not
		return fault.Input("it is not text but an ORC file; export it as Parquet or text")
	case has(8, "DUCK") && has(16, "\x00\x00\x00\x00"): // the high half of its version
		return fault.Input("it is not text but a DuckDB database; export it as Parquet or text")
	case has(257, "ustar\x00"), has(257, "ustar  \x00"):
		return fault.Input("it is not text but a tar archive; unpack it")
	case s.needsDecoding(head):
		return nil
	case has(0, "\x78\x9c"): // which other encodings have as text
		return fault.Input("it is not UTF-8 text but zlib data; give it the suffix .deflate")
	}
	if order := utf16Order(head); order != "" {
		return fault.Input("it looks like UTF-16 without a byte order mark; add textfile.Params.Encoding=utf-16%s", order)
	}
	return nil
}

// utf16Order returns "le" or "be" if head reads as UTF-16 in just that order.
func utf16Order(head []byte) string {
	switch little, big := looksLikeUTF16(head, binary.LittleEndian), looksLikeUTF16(head, binary.BigEndian); {
	case little > big:
		return "le"
	case big > little:
		return "be"
	}
	return ""
}

// looksLikeUTF16 returns a positive score if most characters fall in the small
// alphabets, whose high bytes are control codes in any 8-bit text. For other scripts
// it goes by the line ends. A stretch of NULs, as after a crash, says nothing.
func looksLikeUTF16(head []byte, order binary.ByteOrder) int {
	const latinEnd, greekStart, arabicEnd = 0x100, 0x370, 0x700
	var units, alphabetic, lineEnds, nuls int
	for rest := head; len(rest) >= 2; rest = rest[2:] {
		switch unit := order.Uint16(rest); {
		case unit == 0:
			nuls++
			continue
		case unit == '\n':
			lineEnds++
			alphabetic++
		case '\t' <= unit && unit < latinEnd, greekStart <= unit && unit < arabicEnd:
			alphabetic++
		}
		units++
	}
	// The head may end within a character.
	isUTF8 := utf8.Valid(bytes.TrimRightFunc(head, func(r rune) bool { return r == utf8.RuneError }))
	if units >= 2 && alphabetic*10 >= units*6 || lineEnds > 0 && nuls == 0 && !isUTF8 {
		return alphabetic
	}
	return 0
}
