// Package scripts runs the testscript files in testdata.
package scripts

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

// Run runs the scripts in a folder of testdata. They see root as $ROOT, and can use
// "status N COMMAND..." to demand an exit status.
func Run(t *testing.T, folder, root string) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the scripts need bash")
	}
	testenv.DependOnSource(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(testenv.Root(), "testdata", folder),
		Setup: func(env *testscript.Env) error {
			for _, name := range append(slices.Collect(maps.Keys(testenv.AWS)), "STORAGE_EMULATOR_HOST", "GCE_METADATA_HOST", "HADOOP_HOME") {
				env.Setenv(name, os.Getenv(name))
			}
			env.Setenv("ROOT", root)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}

func status(script *testscript.TestScript, _ bool, args []string) {
	exit, _ := errors.AsType[*exec.ExitError](script.Exec(args[1], args[2:]...))
	if exit == nil || strconv.Itoa(exit.ExitCode()) != args[0] {
		script.Fatalf("got %v, want exit status %s", exit, args[0])
	}
}
