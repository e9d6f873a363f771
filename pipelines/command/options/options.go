// Package options parses a command line in which flags may stand anywhere, and
// writes its help.
package options

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/internal/hadoop/hadoopconf"
)

// A Set is the flags of a command. A flag's usage starts with the name of its value
// and a colon, if it takes one. A flag without usage is accepted but not shown.
type Set struct {
	*flag.FlagSet
	// declared keeps the order that the flag package would lose.
	declared []string
}

// NewSet returns a set without flags.
func NewSet(name string) *Set {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return &Set{FlagSet: flags}
}

// Switch declares a flag without a value.
func (s *Set) Switch(target *bool, name, usage string) {
	s.BoolVar(target, name, *target, usage)
	s.declared = append(s.declared, name)
}

// Parsed declares a flag whose value goes to set.
func (s *Set) Parsed(name, usage string, set func(string) error) {
	s.Func(name, usage, set)
	s.declared = append(s.declared, name)
}

// Text declares a flag whose value is not empty.
func Text[T ~string](s *Set, target *T, name, usage string) {
	s.Parsed(name, usage, func(value string) error {
		*target = T(value)
		if value == "" {
			return errors.New("it is empty")
		}
		return nil
	})
}

// List declares a flag that may be repeated, and whose values are not empty.
func (s *Set) List(target *[]string, name, usage string) {
	s.Parsed(name, usage, func(value string) error {
		*target = append(*target, value)
		if value == "" {
			return errors.New("it is empty")
		}
		return nil
	})
}

// Count declares a flag whose value is a whole number from 1.
func Count[T int | int64](s *Set, target *T, name, usage string) {
	s.Parsed(name, usage, func(value string) error {
		if _, err := fmt.Sscanf(value+"\n", "%d\n", target); err != nil || *target < 1 {
			return errors.New("it must be a whole number from 1")
		}
		return nil
	})
}

// Share declares a switch that stands for a usual share, and takes another after an equals sign.
func (s *Set) Share(target *float64, usual float64, name, usage string) {
	s.BoolFunc(name, usage, func(value string) (err error) {
		if value == "true" {
			*target = usual
		} else if *target, err = strconv.ParseFloat(value, 64); err != nil || !(*target > 0) {
			return fmt.Errorf("it must be a number such as %v", usual)
		}
		return nil
	})
	s.declared = append(s.declared, name)
}

// Size declares a flag whose value is a number of bytes, at least least.
func (s *Set) Size(target *int64, least uint64, name, usage string) {
	s.Parsed(name, usage, func(value string) error {
		size, err := humanize.ParseBytes(value)
		*target = int64(size)
		if err != nil || size < least || size > math.MaxInt64/1024 {
			return fmt.Errorf("it must be a size such as 256MiB, and at least %s", humanize.IBytes(least))
		}
		return nil
	})
}

// Hadoop declares Hadoop's generic options.
func (s *Set) Hadoop(generic *hadoopconf.Options) {
	s.Parsed("D", "KEY=VALUE: set a Hadoop property", generic.Define)
	s.Parsed("conf", "FILE: read Hadoop properties from an XML file", generic.AddFile)
	s.Parsed("fs", "URI: where paths without a scheme are; local is this machine", generic.SetFileSystem)
}

// ParseAll parses args and returns those that are not flags. After -- none is.
func (s *Set) ParseAll(args []string) (plain []string, err error) {
	for len(args) > 0 {
		if args[0] == "--" {
			return append(plain, args[1:]...), nil
		}
		if args[0] == "-" || !strings.HasPrefix(args[0], "-") {
			plain, args = append(plain, args[0]), args[1:]
		} else if args, err = s.ParseOne(args); err != nil {
			return nil, err
		}
	}
	return plain, nil
}

// ParseOne parses the flag that args start with, and returns the rest.
func (s *Set) ParseOne(args []string) (rest []string, err error) {
	if property, ok := strings.CutPrefix(args[0], "-D"); ok && property != "" && s.Lookup("D") != nil {
		return args[1:], s.Set("D", property)
	}
	name, value, hasValue := strings.Cut(strings.TrimPrefix(args[0][1:], "-"), "=")
	found := s.Lookup(name)
	switch rest = args[1:]; {
	case found == nil:
		return nil, terminal.Usagef("unknown option %s; put -- before paths that start with a dash", args[0])
	case hasValue:
	case IsSwitch(found):
		value = "true"
	case len(rest) == 0:
		return nil, terminal.Usagef("%s needs a value", args[0])
	default:
		value, rest = rest[0], rest[1:]
	}
	if err := s.Set(name, value); err != nil {
		return nil, terminal.Usagef("%s cannot be %q: %w", spell(name), value, err)
	}
	return rest, nil
}

// IsSwitch reports whether f takes no value.
func IsSwitch(f *flag.Flag) bool {
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

// Given reports whether the command line had a flag.
func (s *Set) Given(name string) (given bool) {
	s.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

// ListAll also lists the flags that were declared with the methods of package flag.
func (s *Set) ListAll() {
	s.VisitAll(func(f *flag.Flag) {
		if f.Usage != "" && !slices.Contains(s.declared, f.Name) {
			s.declared = append(s.declared, f.Name)
		}
	})
}

// Declared returns the names of the flags so far, in order.
func (s *Set) Declared() []string { return slices.Clone(s.declared) }

func spell(name string) string {
	if slices.Contains([]string{"D", "conf", "fs"}, name) {
		return "-" + name
	}
	return "--" + name
}

// Spell returns the names as they are typed.
func Spell(names []string) (spelled []string) {
	for _, name := range names {
		spelled = append(spelled, spell(name))
	}
	return spelled
}

// Describe returns a line of help for each of the named flags.
func (s *Set) Describe(names []string) string {
	var help strings.Builder
	for _, name := range names {
		found, form := s.Lookup(name), spell(name)
		usage := found.Usage
		if value, rest, ok := strings.Cut(usage, ": "); ok && !IsSwitch(found) {
			usage = rest
			if strings.HasPrefix(form, "--") {
				form += "=" + value
			} else {
				form += " " + value
			}
		}
		fmt.Fprintf(&help, "  %-21s%s\n", form, usage)
	}
	return help.String()
}
