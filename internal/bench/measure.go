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
	"strconv"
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

func (c *cost) keepBest(other cost) {
	if c.seconds == 0 || other.seconds < c.seconds {
		*c = other
	}
}

// measure takes turns between the contenders, so that all meet the same machine.
func (r row) measure() (string, error) {
	input, err := r.input.path()
	if err != nil {
		return "", err
	}
	if *noPeers {
		r.peers = nil
	}
	var read, ours cost
	var size int64
	theirs := make([]cost, len(r.peers))
	for round := range *rounds {
		start := time.Now()
		if size, err = copyFiles(io.Discard, input, "*"); err != nil {
			return "", err
		}
		read.keepBest(cost{seconds: time.Since(start).Seconds()})
		took, err := r.runOurs(input, round == 0)
		if err != nil {
			return "", err
		}
		ours.keepBest(took)
		for i, p := range r.peers {
			if took, err = p.run(input); err != nil {
				return "", fmt.Errorf("%s: %w", p.name, err)
			}
			theirs[i].keepBest(took)
		}
	}
	var peers []string
	fastest, ratio := math.Inf(1), ""
	for i, p := range r.peers {
		peers, fastest = append(peers, p.name+" "+theirs[i].String()), min(fastest, theirs[i].seconds)
		ratio = fmt.Sprintf("%.2fx", fastest/ours.seconds)
	}
	return fmt.Sprintf("| %s | %s | %.3f s | %v | %s | %s |",
		r.name, humanize.Bytes(uint64(size)), read.seconds, ours, strings.Join(peers, "; "), ratio), nil
}

func (r row) runOurs(input string, check bool) (took cost, err error) {
	var parts string
	if r.ours != nil {
		took, parts, err = r.ours(input)
	} else {
		took, parts, err = runCommand(r.command, input)
	}
	if err == nil && check {
		err = r.check(parts)
	}
	return took, err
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
		took, seconds, err := timed(exec.Command(python, "-c", peerScript, name, query, out))
		if err == nil {
			took.seconds, err = strconv.ParseFloat(strings.TrimSpace(seconds), 64)
		}
		return took, err
	}}
}

func peersPython() (string, error) {
	dir, err := input{"peers", func(dir string) error {
		return shell(`python3 -m venv "$1" && "$1/bin/pip" -q install chdb==4.6.0 chdb-core==26.12.0 duckdb==2.0.1`, dir)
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
