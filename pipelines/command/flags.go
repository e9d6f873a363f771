package command

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/hadoop/hadoopconf"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/pipelines/command/options"
)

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
	if i.Flags != nil {
		i.Flags(i.flags)
		i.flags.ListAll()
	}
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
	flags.List(&in.Where, "where", "TEST: only records with F=V, F!=V, F~REGEXP, F!~REGEXP or ~REGEXP")
	flags.Switch(&in.Recursive, "recursive", "read folders within folders")
	options.Text(flags, &in.Encoding, "encoding", "NAME: of the input, such as windows-1252 or gbk (utf-8)")
	options.Text(flags, &out.Format, "format", "NAME: of the output: tsv, csv or json (tsv, or that of records)")
	options.Count(flags, &out.Parts, "reducers", "N: write N parts, split as Hadoop does (1)")
	flags.Parsed("runner", "NAME: direct, prism, flink or dataflow (direct)", func(name string) error {
		return flag.Set("runner", name)
	})
}

func (i *invocation) declareRare(flags *options.Set) {
	in, out := &i.Files.Input, &i.Files.Output
	flags.List(&in.Paths, "input", "PATH: an input; may be repeated")
	options.Text(flags, &in.Format, "input-format", "NAME: lines, csv, tsv, jsonl or parquet (by suffix)")
	flags.Parsed("delimiter", `C: between cells, such as ; or \t or \001 (as the rows show)`, func(value string) (err error) {
		in.Delimiter, err = parseDelimiter(value)
		return err
	})
	options.Text(flags, &in.Quoting, "quoting", "NAME: csv, backslash or none (by the delimiter)")
	options.Text(flags, &in.Header, "header", "yes|no: whether the first row is one (as the rows show)")
	flags.Parsed("compress", "NAME: gz, bz2, deflate, zst, snappy, lz4 or xz (none)", func(name string) (err error) {
		out.Compress, err = codec.Parse(name)
		return err
	})
	options.Text(flags, &out.Prefix, "part-prefix", "NAME: start the parts' names with this (part-r)")
	flags.Size(&i.Tally.Memory, engine.MinMemory, "memory", "SIZE: for each process, from 64MiB (a quarter of all)")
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
	usage := i.Examples + fmt.Sprintf("\nUsage: %s [options] [INPUT... [OUTPUT]]\n"+
		"An input is a file, folder or glob, local or on hdfs://, gs:// or s3://, or - for a pipe.\n\n", i.Name)
	switch {
	case i.version:
		return terminal.Version(i.Name)
	case i.helpAll:
		return usage + i.flags.Describe(slices.Concat(i.everyday, i.rare))
	case i.help:
		rare := options.Spell(i.rare)
		return fmt.Sprintf("%s%s\n%s--help-all explains those, and --help-beam the options of Beam's runners.\n",
			usage, i.flags.Describe(i.everyday), wrap("More:", rare))
	case i.helpBeam:
		var help strings.Builder
		flag.CommandLine.SetOutput(&help)
		flag.PrintDefaults()
		return help.String()
	}
	return ""
}

// parseDelimiter takes one character, or an escape such as \t or \001.
func parseDelimiter(value string) (string, error) {
	if value == "" {
		return "", errors.New("it is empty")
	}
	if unquoted, err := strconv.Unquote(`"` + value + `"`); err == nil {
		return unquoted, nil
	}
	return value, nil
}

// AddFlag declares the option that adds earlier results to a count.
func AddFlag(flags *options.Set, results *[]string) {
	flags.List(results, "add", "RESULT: add the counts of an earlier result")
}

func wrap(line string, words []string) (text string) {
	const width = 80
	for _, word := range words {
		if len(line)+len(word) >= width {
			text, line = text+line+"\n", " "
		}
		line += " " + word
	}
	return text + line + "\n"
}
