package cli

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/beamtally/beamtally/internal/hadoopconf"
	"github.com/beamtally/beamtally/internal/options"
	"github.com/beamtally/beamtally/internal/terminal"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/storage"
)

const minMemory = 64 << 20

// invocation is one run of a command.
type invocation struct {
	Command
	Settings
	start time.Time

	flags *options.Set
	// everyday holds the options that --help explains, and rare those it only names.
	everyday, rare []string
	hadoop         hadoopconf.Options
	paths          []string

	quiet, verbose, counters          bool
	help, helpAll, helpBeam, version  bool
	outputIsPositional, countedSample bool
}

func (i *invocation) parse(args []string) (err error) {
	i.flags = options.NewSet(i.Name)
	i.Flags(i.flags)
	i.declareEveryday(i.flags)
	i.everyday = i.flags.Declared()
	i.declareRare(i.flags)
	i.rare = i.flags.Declared()[len(i.everyday):]
	i.declareUnlisted(i.flags)
	i.paths, err = i.flags.ParseAll(args)
	return err
}

func (i *invocation) declareEveryday(flags *options.Set) {
	in, out := &i.Files.Input, &i.Files.Output
	options.Text(flags, &out.Dir, "output", "DIR: write here, or print with -; all paths are then inputs")
	flags.Switch(&out.Overwrite, "overwrite", "replace an earlier job's output")
	flags.Switch(&in.Recursive, "recursive", "read folders within folders")
	options.Text(flags, &in.Encoding, "encoding", "NAME: of the input, such as windows-1252 or gbk (utf-8)")
	options.Text(flags, &out.Format, "format", "NAME: tsv, csv or json (tsv)")
	options.Count(flags, &out.Parts, "reducers", "N: write N parts, split as Hadoop does (1)")
	flags.Parsed("runner", "NAME: direct, prism, flink or dataflow (direct)", func(name string) error {
		return flag.Set("runner", name)
	})
}

func (i *invocation) declareRare(flags *options.Set) {
	in, out := &i.Files.Input, &i.Files.Output
	flags.Parsed("input", "PATH: an input; may be repeated", func(path string) error {
		in.Paths = append(in.Paths, path)
		return nil
	})
	flags.Parsed("compress", "NAME: gz, bz2, deflate, zst, snappy or lz4 (none)", func(name string) (err error) {
		out.Compress, err = codec.Parse(name)
		return err
	})
	options.Text(flags, &out.Prefix, "part-prefix", "NAME: start the parts' names with this (part-r)")
	flags.Size(&i.Tally.Memory, minMemory, "memory", "SIZE: for each process, from 64MiB (a quarter of all)")
	options.Text(flags, &out.Scratch, "scratch", "DIR: for what exceeds --memory (inside the output)")
	flags.Size(&in.MaxLine, 1, "max-line", "SIZE: longest line or word, up to 1GiB (256MiB)")
	flags.Switch(&i.HadoopCompat, "hadoop-compat", "write Hadoop's bytes, even where that damages data")
	flags.Switch(&i.counters, "counters", "print Hadoop's data counters to standard error")
	flags.Hadoop(&i.hadoop)
	flags.Switch(&i.quiet, "quiet", "leave out the summary and the progress")
	flags.Switch(&i.verbose, "verbose", "show Beam's log")
	flags.Switch(&i.version, "version", "print the version")
}

func (i *invocation) declareUnlisted(flags *options.Set) {
	flags.BoolVar(&i.help, "h", false, "")
	flags.BoolVar(&i.help, "help", false, "")
	flags.BoolVar(&i.helpAll, "help-all", false, "")
	flags.BoolVar(&i.helpBeam, "help-beam", false, "")
	// These generic options of Hadoop's only concern its JVMs.
	for _, name := range []string{"jt", "files", "libjars", "archives"} {
		flags.String(name, "", "")
	}
	// Beam forwards to workers only what was set on the global flag set.
	flag.VisitAll(func(beam *flag.Flag) {
		forward := func(value string) error { return flag.Set(beam.Name, value) }
		if flags.Lookup(beam.Name) != nil {
			return
		}
		if options.IsSwitch(beam) {
			flags.BoolFunc(beam.Name, "", forward)
		} else {
			flags.Func(beam.Name, "", forward)
		}
	})
}

// information returns the text that was asked for in place of a job, or "".
func (i *invocation) information() string {
	usage := fmt.Sprintf("%s\nUsage: %s [options] [INPUT... [OUTPUT]]\n"+
		"An input is a file, folder or glob, local or on hdfs:// or gs://, or - for a pipe.\n\n", i.Examples, i.Name)
	switch {
	case i.version:
		return terminal.Version(i.Name)
	case i.helpAll:
		return usage + i.flags.Describe(slices.Concat(i.everyday, i.rare))
	case i.help:
		rare := options.Spell(i.rare)
		half := len(rare) * 3 / 7
		return fmt.Sprintf("%s%s\nMore: %s\n  %s\n--help-all explains those, and --help-beam the options of Beam's runners.\n",
			usage, i.flags.Describe(i.everyday), strings.Join(rare[:half], " "), strings.Join(rare[half:], " "))
	case i.helpBeam:
		var help strings.Builder
		flag.CommandLine.SetOutput(&help)
		flag.PrintDefaults()
		return help.String()
	}
	return ""
}

// settle completes the settings from the paths and from Hadoop's configuration.
func (i *invocation) settle() error {
	if err := i.assignPaths(); err != nil {
		return err
	}
	conf, err := i.hadoop.Load()
	if err != nil {
		return err
	}
	in, out := &i.Files.Input, &i.Files.Output
	if in.Storage, err = storage.FromProperties(conf); err != nil {
		return err
	}
	if err := i.applyProperties(conf); err != nil {
		return terminal.Usage(err)
	}
	out.Storage, in.Raw = in.Storage, i.HadoopCompat
	if err := errors.Join(in.Validate(), out.Validate(), i.Params.Validate()); err != nil {
		return terminal.Usage(err)
	}
	if i.countedSample {
		return i.pipeSample()
	}
	return nil
}

func (i *invocation) assignPaths() error {
	in, out, paths := &i.Files.Input, &i.Files.Output, i.paths
	// One path alone is an input, but after --input the last one is the output.
	if i.outputIsPositional = out.Dir == "" && len(paths) > 0 && len(paths)+len(in.Paths) > 1; i.outputIsPositional {
		out.Dir, paths = paths[len(paths)-1], paths[:len(paths)-1]
	}
	if in.Paths = append(in.Paths, paths...); len(in.Paths) == 0 {
		if i.countedSample = !stdinHasData(); i.countedSample && out.Dir != "" {
			return terminal.Usagef("there is no input: name a file, or pipe text in")
		}
		in.Paths = []string{string(storage.Stdin)}
	}
	if out.Dir == "" && !i.outputIsPositional {
		out.Dir = partfile.Stdout
	}
	return nil
}

// stdinHasData tells a pipe, socket or file from a terminal and from /dev/null.
func stdinHasData() bool {
	stat, err := os.Stdin.Stat()
	return err == nil && stat.Mode()&fs.ModeCharDevice == 0
}

// pipeSample puts the sample on standard input, so it takes the way of any text.
func (i *invocation) pipeSample() error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	os.Stdin = r
	_, err = w.WriteString(i.Sample)
	terminal.Say(i.Name, "no input given, so this is the result for a built-in sample; see --help")
	return errors.Join(err, w.Close())
}

// FieldFlags declares the options that pick a field.
func FieldFlags(flags *options.Set, field *int, delimiter *string, use string) {
	options.Count(flags, field, "field", "N: "+use+" field N, counted from 1")
	flags.Parsed("delimiter", `C: between fields, with CSV quoting; \t is TAB (blanks)`, func(value string) error {
		if *delimiter = strings.ReplaceAll(value, `\t`, "\t"); value == "" {
			return errors.New("it is empty")
		}
		return nil
	})
}

// TutorialLines is the input of Hadoop's deduplication tutorial.
const TutorialLines = "2012-3-1 A\n2012-3-2 b\n2012-3-3 C\n2012-3-4 D\n2012-3-5 A\n2012-3-6 b\n2012-3-7 C\n2012-3-3 C\n"
