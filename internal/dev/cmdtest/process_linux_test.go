package cmdtest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/beamtally/beamtally/internal/dev/testenv"
)

// distinctLines writes about size bytes of lines that do not repeat.
func distinctLines(t *testing.T, seed uint64, size int) string {
	f, err := os.Create(filepath.Join(t.TempDir(), "lines"))
	testenv.Must(t, err)
	w, random := bufio.NewWriter(f), rand.New(rand.NewPCG(seed, 0))
	for range size / 64 {
		_, _ = fmt.Fprintf(w, "%016x %016x 2024-03-%02d %018x\n", random.Uint64(), random.Uint64(), 1+random.IntN(31), random.IntN(1000))
	}
	testenv.Must(t, errors.Join(w.Flush(), f.Close()))
	return f.Name()
}

func resultOnly(files map[string]string) map[string]string {
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, "_temporary/") })
	return files
}

func TestSignalsAtManyMoments(t *testing.T) {
	input, out := distinctLines(t, 1, 40<<20), filepath.Join(t.TempDir(), "out")
	oldArgs := []string{"--overwrite", "--reducers=5", distinctLines(t, 2, 1000), out}
	newArgs := []string{"--overwrite", "--reducers=3", "--memory=64MiB", input, out}
	start := time.Now()
	testenv.Run(t, "dedup", newArgs...)
	whole, fresh := time.Since(start), testenv.Snapshot(t, out)

	const moments = 16
	interrupted := 0
	for moment := range 2 * moments {
		// This is also the rerun that must work after the signal before.
		testenv.Run(t, "dedup", oldArgs...)
		old := testenv.Snapshot(t, out)
		if len(old) != 6 {
			t.Fatalf("a rerun left %.20q", old)
		}
		signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGINT}[moment%2]
		cmd := exec.Command("dedup", newArgs...)
		testenv.Must(t, cmd.Start())
		time.Sleep(whole * time.Duration(moment) / (2*moments - 4))
		_ = cmd.Process.Signal(signal)
		err := cmd.Wait()

		got := testenv.Snapshot(t, out)
		if signal == syscall.SIGKILL {
			got = resultOnly(got)
		}
		_, success := got["_SUCCESS"]
		switch {
		case err == nil && !maps.Equal(got, fresh):
			t.Errorf("%v at moment %d: status 0 without the result", signal, moment)
		case success && !maps.Equal(got, fresh) && !maps.Equal(got, old):
			t.Errorf("%v at moment %d: _SUCCESS beside %.20q", signal, moment, got)
		case signal == syscall.SIGINT && cmd.ProcessState.ExitCode() == 1:
			if interrupted++; !maps.Equal(got, old) {
				t.Errorf("an interrupt at moment %d left %.20q", moment, got)
			}
		}
	}
	if interrupted == 0 {
		t.Error("no job was interrupted while it ran")
	}
}

func TestInterruptWhileWaitingForInput(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	cmd := exec.Command("wordcount", "-", out)
	stdin, err := cmd.StdinPipe()
	testenv.Must(t, errors.Join(err, cmd.Start()))
	defer stdin.Close()
	await(t, "the claim", func() bool { return len(testenv.Snapshot(t, out)) >= 6 })
	testenv.Must(t, cmd.Process.Signal(os.Interrupt))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || len(testenv.Snapshot(t, filepath.Dir(out))) > 0 {
		t.Errorf("got %v, and files %q", cmd.ProcessState, testenv.Snapshot(t, filepath.Dir(out)))
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestRacingProcesses(t *testing.T) {
	inputs := []string{distinctLines(t, 1, 1000), distinctLines(t, 2, 1000)}
	for round := range 30 {
		out, overwrite := filepath.Join(t.TempDir(), "out"), round%2 == 0
		var racers [2]*exec.Cmd
		for i := range racers {
			racers[i] = exec.Command("dedup", fmt.Sprint("--overwrite=", overwrite), inputs[i], out)
			testenv.Must(t, racers[i].Start())
		}
		var winners []string
		for i, racer := range racers {
			if racer.Wait() == nil {
				result, _ := testenv.Run(t, "dedup", inputs[i])
				winners = append(winners, result)
			} else if racer.ProcessState.ExitCode() != 1 {
				t.Errorf("a loser ended with %v", racer.ProcessState)
			}
		}
		got := resultOnly(testenv.Snapshot(t, out))
		if len(winners) == 0 || !overwrite && len(winners) > 1 || len(got) != 2 ||
			got["part-r-00000"] != winners[0] && got["part-r-00000"] != winners[len(winners)-1] {
			t.Fatalf("overwrite %v: %d winners left %.20q", overwrite, len(winners), got)
		}
	}
}

// The limit on a file's size makes the kernel fail writes as a full disk does.
func TestFullDisk(t *testing.T) {
	for _, size := range []int{1 << 20, 60 << 20} { // in a part, and in a scratch file
		dir := t.TempDir()
		limited := exec.Command("bash", "-c", `ulimit -f 500; exec dedup --memory=64MiB "$0" "$1"`, distinctLines(t, 1, size), dir+"/out")
		testenv.Fails(t, limited, "file too large", dir)
		if left := testenv.Snapshot(t, dir); len(left) > 0 {
			t.Errorf("left behind: %.20q", left)
		}
	}
}

// peakMemory runs cmd and returns the highest resident size that was seen. The
// kernel's own figure would start from that of this process.
func peakMemory(t *testing.T, cmd *exec.Cmd) (mebibytes int) {
	testenv.Must(t, cmd.Start())
	done := make(chan struct{})
	go func() { _ = cmd.Wait(); close(done) }()
	for highWater := regexp.MustCompile(`VmHWM:\s+(\d+)`); ; {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		if match := highWater.FindSubmatch(status); match != nil {
			kibibytes, _ := strconv.Atoi(string(match[1]))
			mebibytes = kibibytes >> 10
		}
		select {
		case <-done:
			return mebibytes
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func TestMemoryBudget(t *testing.T) {
	const budget, beyond = 64, 64
	input := distinctLines(t, 1, 200<<20)
	for _, command := range []string{
		"dedup", "dedup --reducers=300 --compress=zst", "dedup --order=first-seen --field=1", "wordcount --ignore-case --top=1000000",
		"datecount --date-format=%F --field=3", "dedup --compress=gz",
	} {
		words := strings.Fields(command)
		cmd := exec.Command(words[0], append(words[1:], fmt.Sprintf("--memory=%dMiB", budget), input, filepath.Join(t.TempDir(), "out"))...)
		cmd.Env = append(os.Environ(), "GOMAXPROCS=64")
		peak := peakMemory(t, cmd)
		if t.Logf("%s: %d MiB", command, peak); !cmd.ProcessState.Success() || peak == 0 || peak > budget+beyond {
			t.Errorf("%s: %v with a peak of %d MiB", command, cmd.ProcessState, peak)
		}
	}
}

func TestMemoryBudgetWithLinesOfAMegabyte(t *testing.T) {
	var lines strings.Builder
	for i := range 300 {
		fmt.Fprintln(&lines, i, strings.Repeat(" lorem", 170_000))
	}
	input := filepath.Join(t.TempDir(), "lines")
	testenv.WriteFile(t, input, lines.String())
	cmd := exec.Command("dedup", "--memory=256MiB", input, input+".out")
	cmd.Env = append(os.Environ(), "GOMAXPROCS=32")
	if peak := peakMemory(t, cmd); !cmd.ProcessState.Success() || peak > 256+64 {
		t.Errorf("%v with a peak of %d MiB", cmd.ProcessState, peak)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", 1<<16)), nil }

func TestEndlessLineIsRefused(t *testing.T) {
	var stderr strings.Builder
	cmd := exec.Command("dedup")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = endless{}, io.Discard, &stderr
	if peak := peakMemory(t, cmd); peak > 2*256 || !strings.Contains(stderr.String(), "standard input: it has a line longer than the limit of 256 MiB") {
		t.Errorf("a peak of %d MiB, and %q", peak, &stderr)
	}
}

func TestScratchIsPrivateAndRemoved(t *testing.T) {
	scratch := t.TempDir()
	cmd := exec.Command("dedup", "--scratch="+scratch, "--memory=64MiB", "-", distinctLines(t, 1, 60<<20), "--output=-")
	stdin, err := cmd.StdinPipe()
	testenv.Must(t, errors.Join(err, cmd.Start()))
	var runs []string
	await(t, "a scratch file", func() bool { runs, _ = filepath.Glob(scratch + "/*/run-*"); return runs != nil })
	if stat, err := os.Stat(filepath.Dir(runs[0])); err != nil || stat.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", stat, err)
	}
	testenv.Must(t, errors.Join(stdin.Close(), cmd.Wait()))
	if left := testenv.Snapshot(t, scratch); len(left) > 0 {
		t.Errorf("left behind: %.20q", left)
	}
}
