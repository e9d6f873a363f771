// Package dfs is the dfs command: the everyday part of `hadoop fs`, on local disks,
// HDFS and Cloud Storage.
package dfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/internal/hadoop/hadoopconf"
	"github.com/beamtally/beamtally/internal/text/stdout"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
	"github.com/beamtally/beamtally/pipelines/command/options"
)

// An action is one of the things that dfs does.
type action struct {
	// names holds its name and then any other.
	names []string
	// switches and operands are as the help shows them.
	switches, operands, about string
	minOperands               int
	run                       func(*shell, context.Context, []string) error
}

var actions = []action{
	{[]string{"-ls"}, "-d -h -C -R", "[PATH...]", "list; -C only names, -R recursively", 0, (*shell).list},
	{[]string{"-mkdir"}, "-p", "DIR...", "make folders; -p with their parents", 1, (*shell).mkdir},
	{[]string{"-put", "-copyFromLocal"}, "-f", "LOCAL... [DEST]", "upload; - is standard input", 1, (*shell).put},
	{[]string{"-get", "-copyToLocal"}, "-f", "PATH... [LOCAL]", "download", 1, (*shell).get},
	{[]string{"-getmerge"}, "-f -nl", "PATH... LOCAL", "download into one file", 2, (*shell).getMerge},
	{[]string{"-cat"}, "", "FILE...", "print", 1, (*shell).cat},
	{[]string{"-text"}, "", "FILE...", "print, decompressed", 1, (*shell).text},
	{[]string{"-cp"}, "-f", "PATH... DEST", "copy", 2, (*shell).copy},
	{[]string{"-mv"}, "-f", "PATH... DEST", "move", 2, (*shell).move},
	{[]string{"-rm"}, "-f -r -skipTrash", "PATH...", "remove, into HDFS's trash if that is on", 1, (*shell).remove},
}

const examples = `Move files to and from HDFS and Cloud Storage, as hadoop fs does.
  dfs -put books hdfs:///books
  dfs -ls gs://bucket/logs
  dfs -getmerge hdfs:///counts counts.tsv

Usage: dfs [options] ACTION
Nothing is replaced without -f, and a file appears only when it is whole.

`

func (a action) synopsis() string {
	synopsis := a.names[0]
	for name := range strings.FieldsSeq(a.switches) {
		synopsis += " [" + name + "]"
	}
	return synopsis + " " + a.operands
}

// shell is one run of the command.
type shell struct {
	config storage.Config
	// given holds the action's switches that were typed.
	given      []string
	hideOrigin bool
}

func (s *shell) has(name string) bool { return slices.Contains(s.given, name) }

// Run runs the command with the given arguments.
func Run(ctx context.Context, args []string) (err error) {
	var generic hadoopconf.Options
	var help, version bool
	flags := options.NewSet("dfs")
	flags.Hadoop(&generic)
	flags.Switch(&version, "version", "print the version")
	flags.BoolVar(&help, "help", false, "")
	flags.BoolVar(&help, "h", false, "")
	chosen := -1
	for len(args) > 0 && chosen < 0 {
		chosen = slices.IndexFunc(actions, func(a action) bool { return slices.Contains(a.names, args[0]) })
		if chosen >= 0 {
			args = args[1:]
		} else if len(args[0]) < 2 || args[0][0] != '-' {
			return terminal.Usagef("%q is not an action, such as -ls", args[0])
		} else if args, err = flags.ParseOne(args); err != nil {
			return err
		}
	}
	switch {
	case version:
		return stdout.Print(terminal.Version("dfs"))
	case help:
		return stdout.Print(helpText(flags))
	case chosen < 0:
		return terminal.Usagef("name an action, such as -ls")
	}
	s := &shell{}
	if args, err = s.parse(actions[chosen], args); err != nil {
		return err
	}
	conf, err := generic.Load()
	if err != nil {
		return err
	}
	if s.config, err = storage.FromProperties(conf); err != nil {
		return err
	}
	return actions[chosen].run(s, ctx, args)
}

func helpText(flags *options.Set) string {
	help := examples
	for _, a := range actions {
		help += fmt.Sprintf("  %-37s%s\n", a.synopsis(), a.about)
	}
	return help + "\n" + flags.Describe(flags.Declared())
}

func (s *shell) parse(a action, args []string) (operands []string, err error) {
	for i, arg := range args {
		if arg == "-R" && a.names[0] == "-rm" {
			arg = "-r"
		}
		if arg == "--" {
			operands = append(operands, args[i+1:]...)
			break
		}
		switch {
		case slices.Contains(strings.Fields(a.switches), arg):
			s.given = append(s.given, arg)
		case len(arg) > 1 && arg[0] == '-':
			return nil, terminal.Usagef("unknown option %s; usage: dfs %s", arg, a.synopsis())
		default:
			operands = append(operands, arg)
		}
	}
	if len(operands) < a.minOperands {
		return nil, terminal.Usagef("usage: dfs %s", a.synopsis())
	}
	return operands, nil
}

// An entry is a file or folder with the file system that holds it.
type entry struct {
	storage.Info
	files storage.FileSystem
}

// A place is where an entry may be or go.
type place struct {
	path  storage.Path
	files storage.FileSystem
}

func locate(config storage.Config, name string) (place, error) {
	path, err := config.Resolve(name)
	if err != nil {
		return place{}, err
	}
	files, err := config.FileSystem(path)
	return place{path, files}, err
}

// child refuses a name that would lead elsewhere, as that of an object can. On Windows, so
// would one with a backslash or a drive.
func (p place) child(name string) (place, error) {
	if name == "." || name == ".." || p.path.IsLocal() && (!filepath.IsLocal(name) || filepath.Base(name) != name) {
		return place{}, fmt.Errorf("%q is not a name that a file can have", name)
	}
	return place{p.path.Join(name), p.files}, nil
}

// private is the mode of what only its owner may use.
const private fs.FileMode = 0o700

// hasPermissions is false for objects and pipes.
func (e entry) hasPermissions() bool {
	_, ok := e.files.(driver.Chmoder)
	return ok && e.Kind != storage.Pipe
}

// folderPath names a folder and not a file of the same name, which a flat store can have.
func (e entry) folderPath() storage.Path {
	if storage.TraitsOf(e.files).Flat {
		return e.Path.Join("")
	}
	return e.Path
}

// notFound is the error of a pattern that matches nothing.
type notFound struct{ error }

func expand(ctx context.Context, config storage.Config, pattern string) ([]entry, error) {
	matches, exact, err := config.Glob(ctx, pattern)
	if err != nil {
		return nil, err
	}
	if !exact {
		matches = slices.DeleteFunc(matches, isChecksum)
	}
	if len(matches) == 0 {
		return nil, notFound{config.Missing("path", pattern, exact)}
	}
	files, err := config.FileSystem(matches[0].Path)
	return withFiles(matches, files), err
}

// isChecksum recognises the files that Hadoop keeps, and hides, on a local disk. A
// result's description is named like one.
func isChecksum(info storage.Info) bool {
	name := info.Path.Base()
	return info.Path.IsLocal() && strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".crc")
}

func withFiles(infos []storage.Info, files storage.FileSystem) (entries []entry) {
	for _, info := range infos {
		entries = append(entries, entry{info, files})
	}
	return entries
}

func (e entry) children(ctx context.Context) ([]entry, error) {
	infos, err := e.files.List(ctx, e.Path)
	return withFiles(infos, e.files), err
}

// each acts on all that the patterns match. Like Hadoop, it goes on after a failure.
func (s *shell) each(ctx context.Context, patterns []string, act func(entry) error) (failures error) {
	for _, pattern := range patterns {
		entries, err := expand(ctx, s.config, pattern)
		if _, missing := errors.AsType[notFound](err); !missing || !s.has("-f") {
			failures = errors.Join(failures, err)
		}
		for _, e := range entries {
			failures = errors.Join(failures, stdout.UnlessReaderLeft(act(e)))
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return failures
}
