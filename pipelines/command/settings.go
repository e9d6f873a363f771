package command

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/internal/text/stdout"
	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/io/storage"
)

// settle completes the settings from the paths and from Hadoop's configuration.
func (i *invocation) settle(ctx context.Context) error {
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
	if err := errors.Join(in.Validate(), out.Validate()); err != nil {
		return terminal.Usage(err)
	}
	if i.Validate != nil {
		if err := i.Validate(); err != nil {
			return terminal.Usage(err)
		}
	}
	if i.countedSample {
		return i.pipeSample()
	}
	return i.checkLastPath(ctx)
}

func (i *invocation) assignPaths() error {
	in, out, paths := &i.Files.Input, &i.Files.Output, i.paths
	// One path alone is an input, but after --input the last one is the output.
	i.outputIsPositional = out.Dir == "" && len(paths) > 0 && len(paths)+len(in.Paths) > 1
	if i.outputIsPositional {
		out.Dir, paths = paths[len(paths)-1], paths[:len(paths)-1]
	}
	in.Paths = append(in.Paths, paths...)
	if len(in.Paths) == 0 {
		// In a script, a list of files that turns out empty must not give the sample's result.
		isTried := stdout.IsTerminal(os.Stdin) || i.flags.Given("runner")
		i.countedSample = !stdinHasData()
		if i.countedSample && (out.Dir != "" || i.Sample == "" || !isTried) {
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

// TutorialLines is the input of Hadoop's deduplication tutorial.
const TutorialLines = "2012-3-1 A\n2012-3-2 b\n2012-3-3 C\n2012-3-4 D\n2012-3-5 A\n2012-3-6 b\n2012-3-7 C\n2012-3-3 C\n"
