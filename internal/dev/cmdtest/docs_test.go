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
	testenv.DependOnSource(t)
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the examples need bash")
	}
	pages := []string{"README.md", "docs/commands.md", "docs/records.md", "docs/corpora.md", "docs/recipes.md", "testdata/console/records.md", "testdata/console/dates.md"}
	for _, page := range pages {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			runExamples(t, readPage(t, page))
		})
	}
}

func runExamples(t *testing.T, page string) {
	const fails = `fails() { ! "${@:2}" 2>.error && grep -qF -- "$1" .error || ! cat .error >&2; }; `
	dir := t.TempDir()
	blocks := regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Error("there are no examples")
	}
	for _, block := range blocks {
		for _, example := range strings.Split(block[1], "\n$ ")[1:] {
			command, want, _ := strings.Cut(example, "\n")
			var stderr strings.Builder
			cmd := exec.Command("bash", "-eo", "pipefail", "-c", fails+command)
			cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "ROOT="+testenv.Root()), &stderr
			if got, err := cmd.Output(); err != nil || strings.TrimSpace(string(got)) != strings.TrimSpace(want) {
				t.Errorf("%s\ngave %v:\n%s%s", command, err, got, &stderr)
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
