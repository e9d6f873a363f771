// Package testenv is what the tests share. Importing it seeds property tests, and
// cuts the process and its children off from the user's Hadoop, Google and AWS settings.
package testenv

import (
	"flag"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	_ "pgregory.net/rapid" // declares the flag that is set below
)

// closedPort is on loopback, where Google's and Amazon's clients then look in vain.
const closedPort = "127.0.0.1:1"

// AWS holds the variables that keep Amazon's client from any other address. Its keys are those of the
// local cluster.
var AWS = map[string]string{
	"AWS_ACCESS_KEY_ID": "throwaway", "AWS_SECRET_ACCESS_KEY": "throwaway-secret", "AWS_EC2_METADATA_DISABLED": "true",
	"AWS_ENDPOINT_URL": "http://" + closedPort, "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
}

func init() {
	_ = flag.Set("rapid.seed", "1") // -rapid.seed=0 explores
	for _, name := range []string{"HADOOP_CONF_DIR", "HADOOP_USER_NAME", "GOOGLE_APPLICATION_CREDENTIALS", "KRB5_CLIENT_KTNAME"} {
		_ = os.Unsetenv(name)
	}
	_ = os.Setenv("HADOOP_HOME", "no-hadoop") // or the system's own configuration would count
	for _, name := range []string{"STORAGE_EMULATOR_HOST", "GCE_METADATA_HOST"} {
		_ = os.Setenv(name, closedPort)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range AWS {
		_ = os.Setenv(name, value)
	}
}

// Root returns the folder of the module.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// A Failer is a test, or one run of a property.
type Failer interface {
	Helper()
	Fatal(...any)
}

// Must ends the test if err is not nil.
func Must(t Failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WriteFile writes a file, with its folders, and returns its path.
func WriteFile(t testing.TB, path, content string) string {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Snapshot returns the files below dir by their relative names, and its folders with
// a final slash. A missing dir has none. Descriptions are left out, as each has a new ID.
func Snapshot(t Failer, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	if _, err := os.Stat(dir); err != nil {
		return files
	}
	Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || entry.Name() == ".description.json.crc" {
			return err
		}
		if entry.IsDir() {
			files[name+"/"] = ""
			return nil
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files
}

// WithCommands runs the tests with the commands built and first on the PATH.
func WithCommands(m *testing.M) int {
	bin, err := os.MkdirTemp("", "beamtally-bin-")
	if err == nil {
		defer os.RemoveAll(bin)
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "./cmd/...")
		build.Dir, build.Env, build.Stderr = Root(), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		err = build.Run()
	}
	if err == nil {
		err = os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "building the commands:", err)
		return 1
	}
	return m.Run()
}

// DependOnSource makes `go test` run a test of the built commands again when any
// source file has changed, which it notices only for files that the test looks at.
func DependOnSource(t testing.TB) {
	t.Helper()
	Must(t, filepath.WalkDir(Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), ".git") && entry.IsDir() {
			return filepath.SkipDir
		}
		if err == nil && !entry.IsDir() {
			_, err = os.Lstat(path)
		}
		return err
	}))
}

// Run runs a command that must succeed, and returns what it printed.
func Run(t testing.TB, name string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, log strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, log.String())
	}
	return out.String(), log.String()
}

// Fails runs a command that must exit with 1 and say all that is wanted.
func Fails(t testing.TB, cmd *exec.Cmd, wanted ...string) {
	t.Helper()
	output, _ := cmd.CombinedOutput()
	for _, want := range wanted {
		if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), want) {
			t.Fatalf("%q: %v, want status 1 and %q in:\n%s", cmd.Args, cmd.ProcessState, want, output)
		}
	}
}

// SilentServer accepts connections and never answers.
func SilentServer(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}
