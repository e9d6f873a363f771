package blocks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

func TestWhatIsNotText(t *testing.T) {
	for content, want := range map[string]string{
		"\x1f\x8b\x08\x00": "gzip", "\xfd7zXZ\x00": "xz", "PK\x03\x04": "zip", "%PDF-1.7": "PDF", "BZh91AY&SY": "bzip2",
		"t\x00e\x00x\x00t\x00": "Encoding=utf-16le", "\x00t\x00e\x00x\x00t": "Encoding=utf-16be", "\xff\xfe\x00\x00a\x00\x00\x00": "UTF-32",
		"\x1f\x04@\x048\x042\x045\x04B\x04 \x00": "Encoding=utf-16le", "a\x00\n\x00": "Encoding=utf-16le",
		"\x2d\x4e\x87\x65\xcd\x8b\x70\x65\n\x00": "Encoding=utf-16le", "caf\xe9\n\x00\x00\x00\x00x": "",
		"log\n" + strings.Repeat("\x00", 600) + "more\n": "", strings.Repeat("\x00", 601) + "x": "", "a\x00b\n": "", "BZh is a word": "",
		"1\x012\x013\x014\x015\n6\x017\x018\x019\x010\n": "", "one\x00two\x00three\x00": "",
	} {
		if err := (Settings{}).checkText([]byte(content)); want == "" && err != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.30q: got %v, want %q", content, err, want)
		}
		testenv.Must(t, Settings{Raw: true}.checkText([]byte(content)))
	}
}
