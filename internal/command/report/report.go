// Package report is the report command. It reads the output of a job, without
// holding its rows, and shows what stands out.
package report

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/beamtally/beamtally/internal/command/terminal"
	"github.com/beamtally/beamtally/internal/hadoop/hadoopconf"
	"github.com/beamtally/beamtally/internal/text/columns"
	"github.com/beamtally/beamtally/internal/text/stdout"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/pipelines/command/options"
)

const examples = `Summarise a job's output, ours or Hadoop's.
  report out                                 print the totals and a bar chart
  report --html=words.html hdfs:///counts    write a page too

Usage: report [options] DIR

`

// maxTop keeps the page readable, and the memory small.
const maxTop = 1000

type settings struct {
	html, title, separator, unit string
	top                          int
	incomplete                   bool
}

// Run runs the command with the given arguments.
func Run(ctx context.Context, args []string) error {
	s := settings{separator: "\t", top: 20}
	var generic hadoopconf.Options
	var help, version bool
	flags := options.NewSet("report")
	options.Text(flags, &s.html, "html", "FILE: write one self-contained page to this local file")
	options.Text(flags, &s.title, "title", "TEXT: the heading of the page")
	options.Text(flags, &s.unit, "unit", "NOUN: what a date count or a dedup has counted, in the plural (lines)")
	options.Count(flags, &s.top, "top", "N: how many words or busiest days to show (20)")
	options.Text(flags, &s.separator, "separator", "TEXT: between key and count, where no description tells (TAB)")
	flags.Switch(&s.incomplete, "incomplete", "accept a folder without _SUCCESS")
	flags.Hadoop(&generic)
	flags.Switch(&version, "version", "print the version")
	flags.BoolVar(&help, "help", false, "")
	flags.BoolVar(&help, "h", false, "")
	paths, err := flags.ParseAll(args)
	switch {
	case err != nil:
		return err
	case version:
		return stdout.Print(terminal.Version("report"))
	case help:
		return stdout.Print(examples + flags.Describe(flags.Declared()))
	case len(paths) != 1:
		return terminal.Usagef("name one output folder")
	case s.top > maxTop:
		return terminal.Usagef("--top can be at most %d", maxTop)
	}
	conf, err := generic.Load()
	if err != nil {
		return err
	}
	config, err := storage.FromProperties(conf)
	if err != nil {
		return err
	}
	return s.report(ctx, config, paths[0])
}

func (s settings) report(ctx context.Context, config storage.Config, name string) error {
	found, err := s.read(ctx, config, name)
	if err != nil {
		return err
	}
	summary := found.summarize()
	summary.Source = stdout.Escape(name)
	if s.title != "" {
		summary.Title = stdout.Escape(s.title)
	}
	if s.html != "" {
		if err := writePage(ctx, config.Local(), s.html, summary); err != nil {
			return err
		}
	}
	return stdout.Print(summary.text())
}

func (s settings) read(ctx context.Context, config storage.Config, name string) (*findings, error) {
	stored, err := result.Open(ctx, config, name)
	switch {
	case err != nil:
		return nil, err
	case !stored.Marked && !s.incomplete:
		return nil, fmt.Errorf("%s has no _SUCCESS, so its job may not have finished\nAdd --incomplete to report on it anyway", name)
	}
	found := newFindings(s.top, s.unit, stored.Description)
	if found.described != nil && (!found.described.Layout.Counts || found.described.Layout.Records != nil) {
		return found, nil
	}
	for _, part := range stored.Parts {
		var negative bool
		layout, err := stored.ReadPart(ctx, part, s.separator, func(key []byte, count int64) {
			negative = negative || count < 0
			found.add(key, count)
		})
		if negative {
			return nil, fmt.Errorf("%s has a negative count, which no chart here can show", part.Path)
		}
		if errors.Is(err, result.ErrNotARow) {
			return nil, fmt.Errorf("%w\nName the output of a counting job, and its --separator if that is not TAB", err)
		}
		if err != nil {
			return nil, err
		}
		if len(layout.Columns) > 0 && found.described == nil {
			found.keyName = layout.Columns[0]
		}
	}
	if found.hasGroups() {
		found.groups.choose(found.timeline.ofDistinct)
		return found, s.readGroups(ctx, stored, &found.groups)
	}
	return found, nil
}

// readGroups reads the parts again, now that the largest groups are known.
func (s settings) readGroups(ctx context.Context, stored *result.Stored, found *groups) error {
	for _, part := range stored.Parts {
		_, err := stored.ReadPart(ctx, part, s.separator, func(key []byte, count int64) {
			date, group := columns.Cut(key)
			found.add(date, group, count)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func writePage(ctx context.Context, config storage.Config, name string, summary summary) error {
	var page bytes.Buffer
	if err := summary.writeHTML(&page); err != nil {
		return err
	}
	path, err := config.Resolve(name)
	if err != nil {
		return err
	}
	files, err := config.FileSystem(path)
	if err != nil {
		return err
	}
	// Only a page is replaced, so that a slip of the hand costs no data.
	if info, err := files.Stat(ctx, path); err == nil && !isPage(ctx, files, info) {
		return fmt.Errorf("%s exists and is not a page, so it is not replaced", path)
	}
	return storage.WriteFile(ctx, files, path, storage.WriteOptions{}, page.Bytes())
}

func isPage(ctx context.Context, files storage.FileSystem, info storage.Info) bool {
	const maxPage = 16 << 20
	if info.Kind != storage.File || info.Size > maxPage {
		return false
	}
	content, err := storage.ReadFile(ctx, files, info.Path)
	return err == nil && (len(content) == 0 || bytes.HasPrefix(bytes.ToLower(content), []byte("<!doctype html")))
}
