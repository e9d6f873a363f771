package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A row is one job on one input.
type row struct {
	name  string
	input input
	// command is ours, without its input and output.
	command   string
	reference reference
	// ours replaces the usual way to run command. It returns the folder of parts.
	ours  func(input string) (cost, string, error)
	peers []peer
	// describe, if set, says something of the result in place of the peers.
	describe func(input, parts string) (string, error)
}

// A peer is another way to do a row's job.
type peer struct {
	name string
	run  func(input string) (cost, error)
}

type cost struct {
	seconds float64
	memory  uint64
}

func (c cost) String() string {
	return fmt.Sprintf("%.3f s, %s", c.seconds, humanize.Bytes(c.memory))
}

// best returns the fastest run of each contender. They take turns, since a shared machine's speed drifts. None
// waits, because a virtual machine gives idle memory back to its host and is slow to get it again.
func best(input string, contenders []peer) ([]cost, error) {
	fastest := make([]cost, len(contenders))
	for round := range *rounds {
		for i, contender := range contenders {
			took, err := contender.run(input)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", contender.name, err)
			}
			if round == 0 || took.seconds < fastest[i].seconds {
				fastest[i] = took
			}
		}
	}
	return fastest, nil
}

func (r row) measure() (string, error) {
	input, err := r.input.path()
	if err != nil {
		return "", err
	}
	if *noPeers {
		r.peers = nil
	}
	var size int64
	read := peer{"reading", func(input string) (_ cost, err error) {
		start := time.Now()
		size, err = copyFiles(io.Discard, input, "*")
		return cost{seconds: time.Since(start).Seconds()}, err
	}}
	var parts string
	ours := peer{"Beamtally", func(input string) (took cost, err error) {
		took, parts, err = r.runOurs(input)
		return took, err
	}}
	// Ours is last, so that its result is still there.
	costs, err := best(input, slices.Concat([]peer{read}, r.peers, []peer{ours}))
	if err != nil {
		return "", err
	}
	if err := r.check(parts); err != nil {
		return "", err
	}
	var peers []string
	if r.describe != nil {
		description, err := r.describe(input, parts)
		if err != nil {
			return "", err
		}
		peers = append(peers, description)
	}
	ourCost, fastest, ratio := costs[len(costs)-1], math.Inf(1), ""
	for i, p := range r.peers {
		peers, fastest = append(peers, p.name+" "+costs[1+i].String()), min(fastest, costs[1+i].seconds)
		ratio = fmt.Sprintf("%.2fx", fastest/ourCost.seconds)
	}
	return fmt.Sprintf("| %s | %s | %.3f s | %v | %s | %s |",
		r.name, humanize.Bytes(uint64(size)), costs[0].seconds, ourCost, strings.Join(peers, "; "), ratio), nil
}

func (r row) runOurs(input string) (took cost, parts string, err error) {
	if r.ours != nil {
		return r.ours(input)
	}
	return runCommand(r.command, input)
}

// output returns an unused place for a result.
func output() (string, error) {
	path := filepath.Join(cache, "out")
	return path, os.RemoveAll(path)
}

func runCommand(command, input string) (cost, string, error) {
	out, err := output()
	if err != nil {
		return cost{}, "", err
	}
	took, _, err := timed(ourCommand(command, input, out))
	return took, out, err
}

func ourCommand(command string, args ...string) *exec.Cmd {
	words := strings.Fields(command)
	return exec.Command(filepath.Join(*binaries, words[0]), append(words[1:], args...)...)
}

// timed runs a whole process and returns its standard output.
func timed(cmd *exec.Cmd) (cost, string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	settleDisk()
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, "", fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, stderr.Bytes()[max(stderr.Len()-2000, 0):])
	}
	return cost{time.Since(start).Seconds(), peakMemory(cmd.ProcessState)}, stdout.String(), nil
}

//go:embed peer.py
var peerScript string

// database is a peer whose query alone is timed. {in} and {out} stand for the files.
func database(name, query string) peer {
	return peer{name, func(input string) (cost, error) {
		python, err := peersPython()
		if err != nil {
			return cost{}, err
		}
		out, err := output()
		if err != nil {
			return cost{}, err
		}
		if stat, err := os.Stat(input); err == nil && stat.IsDir() {
			input += "/*"
		}
		query := strings.NewReplacer("{in}", input, "{out}", out).Replace(query)
		return selfTimed(exec.Command(python, "-c", peerScript, name, query, out))
	}}
}

func peersPython() (string, error) {
	dir, err := input{"four-peers", func(dir string) error {
		version, err := os.ReadFile(".python-version") // pyarrow, which two peers need, has no build for a later one
		if err != nil {
			return err
		}
		return shell(`"python$2" -m venv "$1" && "$1/bin/pip" -q install chdb==4.6.0 chdb-core==26.12.0 duckdb==2.0.1 polars==2.2.0 daft==0.7.26`,
			dir, string(bytes.TrimSpace(version)))
	}}.path()
	return filepath.Join(dir, "bin", "python"), err
}

func shell(script string, args ...string) error {
	cmd := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", script, "bench"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = cache, os.Stderr, os.Stderr
	return cmd.Run()
}

// copyFiles copies a file, or those in a folder that match pattern, to w.
func copyFiles(w io.Writer, path, pattern string) (size int64, err error) {
	files := []string{path}
	if stat, err := os.Stat(path); err == nil && stat.IsDir() {
		files, _ = filepath.Glob(filepath.Join(path, pattern))
	}
	buffer := make([]byte, 256<<10)
	for _, file := range files {
		f, err := os.Open(file)
		if err != nil {
			return 0, err
		}
		// The wrappers keep io from choosing a smaller buffer of its own.
		n, err := io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{f}, buffer)
		_ = f.Close()
		if size += n; err != nil {
			return 0, err
		}
	}
	return size, nil
}
