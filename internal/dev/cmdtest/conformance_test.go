package cmdtest

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/io/codec"
)

// unpacked returns the visible files of a result, decompressed.
func unpacked(t *testing.T, dir string) map[string]string {
	files := testenv.Snapshot(t, dir)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, ".crc") })
	for name, content := range files {
		r, err := codec.ForFile(name).NewReader(strings.NewReader(content))
		testenv.Must(t, err)
		text, err := io.ReadAll(r)
		testenv.Must(t, err)
		files[name] = string(text)
	}
	return files
}

// Each case is a run of Hadoop 3.4.2, with what that wrote.
func TestConformance(t *testing.T) {
	cases, _ := filepath.Glob(filepath.Join(testenv.Root(), "testdata/conformance/*/case.json"))
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range cases {
		var c struct {
			Job        string
			Args       []string
			Exit       int
			ErrorNames string `json:"error_names"`
		}
		content, err := os.ReadFile(file)
		testenv.Must(t, err)
		testenv.Must(t, json.Unmarshal(content, &c))
		dir := filepath.Dir(file)
		for _, runner := range []string{"direct", "prism"} {
			t.Run(filepath.Base(dir)+"/"+runner, func(t *testing.T) {
				t.Parallel()
				out := filepath.Join(t.TempDir(), "out")
				cmd := exec.Command(c.Job, append(append([]string{"--hadoop-compat", "--runner=" + runner}, c.Args...), out)...)
				if cmd.Dir = dir; c.Exit != 0 {
					testenv.Fails(t, cmd, c.ErrorNames)
				} else if output, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, output)
				}
				if got, want := unpacked(t, out), unpacked(t, filepath.Join(dir, "want")); !maps.Equal(got, want) {
					t.Errorf("got %.200q\nwant %.200q", got, want)
				}
			})
		}
	}
}
