package storage

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/internal/ahead"
	"github.com/beamtally/beamtally/internal/hadoop/glob"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// Glob returns what pattern matches by Hadoop's rules, hidden names included.
//
// Each component may hold *, ?, [a-z], [!a], {a,b} and backslash escapes. A
// pattern that is exactly the name of something means that alone, and - is
// standard input.
func (c Config) Glob(ctx context.Context, pattern string) (matches []Info, exact bool, err error) {
	if pattern == string(Stdin) {
		return []Info{{Path: Stdin, Kind: Pipe}}, true, nil
	}
	base, rest, err := c.anchor(pattern)
	if err != nil {
		return nil, false, err
	}
	files, err := c.FileSystem(base)
	if err != nil {
		return nil, false, err
	}
	info, err := stat(ctx, files, resolve(base, rest), strings.HasSuffix(rest, "/"))
	if err == nil {
		return []Info{info}, true, nil
	}
	if !glob.HasSyntax(rest) {
		return nil, true, driver.IgnoreMissing(err)
	}
	alternatives, err := glob.ExpandPaths(rest)
	if err != nil {
		return nil, false, fmt.Errorf("pattern %q: %w", pattern, err)
	}
	for _, alternative := range alternatives {
		components, err := glob.Compile(strings.TrimPrefix(path.Clean(alternative), "/"))
		if err != nil {
			return nil, false, fmt.Errorf("pattern %q: %w", pattern, err)
		}
		found, err := match(ctx, files, base, components)
		if err != nil {
			return nil, false, err
		}
		matches = append(matches, found...)
	}
	return matches, false, nil
}

func match(ctx context.Context, files FileSystem, dir Path, components []glob.Component) ([]Info, error) {
	for len(components) > 0 && components[0].Pattern == nil {
		dir, components = resolve(dir, components[0].Literal), components[1:]
	}
	if len(components) > 0 && TraitsOf(files).Flat { // where the listing tells as much as a look
		return matchWithin(ctx, files, dir, components)
	}
	info, err := stat(ctx, files, dir, len(components) > 0)
	switch {
	case err != nil:
		return nil, driver.IgnoreMissing(err)
	case len(components) == 0:
		return []Info{info}, nil
	case info.Kind != Folder:
		return nil, nil
	}
	return matchWithin(ctx, files, dir, components)
}

// matchWithin is match for a first component that is a pattern.
func matchWithin(ctx context.Context, files FileSystem, dir Path, components []glob.Component) (entries []Info, err error) {
	first := components[0]
	if lister, ok := files.(driver.PrefixLister); ok {
		entries, err = lister.ListPrefix(ctx, dir, first.Literal[:strings.IndexAny(first.Literal+"*", `*?[{\`)])
	} else {
		entries, err = files.List(ctx, dir)
	}
	entries = slices.DeleteFunc(entries, func(entry Info) bool {
		return !first.Pattern.MatchString(entry.Path.Base()) || len(components) > 1 && entry.Kind != Folder
	})
	if err != nil || len(components) == 1 {
		return entries, driver.IgnoreMissing(err)
	}
	var matches []Info
	for found, err := range ahead.Map(entries, Overlap(dir), func(entry Info) ([]Info, error) { return match(ctx, files, entry.Path, components[1:]) }) {
		if err != nil {
			return nil, err
		}
		matches = append(matches, found...)
	}
	return matches, nil
}

// Overlap returns how many calls about paths like this one are worth having under way at once.
func Overlap(path Path) int {
	const remote = 96
	if path.IsLocal() {
		return 1
	}
	return remote
}

// stat tells a file from a folder of the same name, which a flat store can have.
func stat(ctx context.Context, files FileSystem, dir Path, meantAsFolder bool) (Info, error) {
	info, err := files.Stat(ctx, dir)
	if err != nil || !meantAsFolder || info.Kind == Folder || !TraitsOf(files).Flat {
		return info, err
	}
	_, err = files.List(ctx, dir)
	return Info{Path: dir, Kind: Folder, Mode: 0o700}, err
}

// Missing returns the error for a pattern that matched nothing, where role says
// what it was for and exact is what [Config.Glob] returned.
func (c Config) Missing(role, pattern string, exact bool) error {
	resolved, err := c.Resolve(pattern)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("%s %q does not exist", role, pattern)
	if !exact {
		message = fmt.Sprintf("%s pattern %q matches no files", role, pattern)
	}
	if string(resolved) != pattern {
		message += " at " + string(resolved)
	}
	if scheme, _, _ := cutScheme(pattern); scheme == "" && !resolved.IsLocal() {
		message += "\nPaths without a scheme are on fs.defaultFS (core-site.xml). For the local disk, add -fs local."
	}
	return missing(message)
}

type missing string

func (m missing) Error() string      { return string(m) }
func (missing) Is(target error) bool { return target == fs.ErrNotExist }
