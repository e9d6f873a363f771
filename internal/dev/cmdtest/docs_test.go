package cmdtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

func readPage(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	testenv.Must(t, err)
	return string(content)
}

// The page lists the options that the jobs share once, and each job's own apart.
func TestOptionReferenceEqualsHelp(t *testing.T) {
	option := regexp.MustCompile(`(?m)^  -.*$`)
	listed := map[string]bool{}
	for _, line := range option.FindAllString(readPage(t, "docs/commands.md"), -1) {
		listed[line] = true
	}
	inHelp := map[string]bool{}
	for _, command := range []string{"wordcount --help-all", "dedup --help-all", "datecount --help-all", "dfs --help", "report --help"} {
		name, flag, _ := strings.Cut(command, " ")
		help, _ := testenv.Run(t, name, flag)
		for _, line := range option.FindAllString(help, -1) {
			if inHelp[line] = true; !listed[line] {
				t.Errorf("docs/commands.md lacks this line of %s:\n%s", command, line)
			}
		}
	}
	for line := range listed {
		if !inHelp[line] {
			t.Errorf("no command has this line of docs/commands.md:\n%s", line)
		}
	}
}

// A console block is commands after "$ ", each followed by its standard output.
func TestConsoleExamples(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the examples need bash")
	}
	for _, page := range []string{"README.md", "docs/commands.md", "docs/records.md"} {
		dir := t.TempDir()
		blocks := regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(readPage(t, page), -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no examples", page)
		}
		for _, block := range blocks {
			for _, example := range strings.Split(block[1], "\n$ ")[1:] {
				command, want, _ := strings.Cut(example, "\n")
				cmd := exec.Command("bash", "-o", "pipefail", "-c", command)
				cmd.Dir = dir
				if got, err := cmd.Output(); err != nil || strings.TrimSpace(string(got)) != want {
					t.Errorf("%s: %s\ngave %v:\n%s", page, command, err, got)
				}
			}
		}
	}
}

func TestLibraryPageOpensWithTheExampleProgram(t *testing.T) {
	_, page, _ := strings.Cut(readPage(t, "docs/library.md"), "```go\n")
	if !strings.HasPrefix(page, readPage(t, "examples/agents/main.go")+"```") {
		t.Error("docs/library.md differs from examples/agents/main.go")
	}
}
