// Package terminal runs a command: its signals, its messages and its exit status.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/beamtally/beamtally/internal/text/stdout"
)

// Exit statuses.
const (
	success = 0
	failure = 1
	misuse  = 2
)

// UsageError is a mistake in a command line.
type UsageError struct{ error }

// Usage marks err as a mistake in the command line. It returns nil for nil.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return UsageError{err}
}

// Usagef is [Usage] with a formatted message.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// ErrInterrupted is the cause with which a signal cancels a command's context.
var ErrInterrupted = errors.New("interrupted")

// Run runs a command, reports its error, and returns its exit status. The first
// signal cancels the context, so that the command can clean up; a second kills it.
func Run(name string, command func(context.Context) error) int {
	signal.Ignore(syscall.SIGPIPE)
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		signal.Stop(signals)
		cancel(ErrInterrupted)
	}()

	err := command(ctx)
	if err == nil {
		return success
	}
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = ErrInterrupted
	}
	if _, misused := errors.AsType[UsageError](err); misused {
		Say(name, fmt.Sprintf("%v\nRun %s --help for usage.", err, name))
		return misuse
	}
	Say(name, err.Error())
	return failure
}

// Say writes a message to standard error, with its further lines indented.
func Say(name, message string) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, strings.ReplaceAll(stdout.Escape(message), "\n", "\n  "))
}

// Version returns the line that --version prints.
func Version(name string) string {
	version := "(unknown version)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				version += ", revision " + setting.Value
			}
		}
	}
	return fmt.Sprintf("%s (Beamtally) %s\n", name, version)
}
