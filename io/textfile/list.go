package textfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
)

const defaultMaxFiles = 1_000_000

// List finds the files that params names. Its error covers every path at fault.
func List(ctx context.Context, params Params) (*Input, error) {
	text, err := params.text()
	if err != nil {
		return nil, err
	}
	in := &Input{params: params, text: text, Results: map[storage.Path]*result.Description{}}
	var faults []error
	for _, path := range params.Paths {
		if err := in.addPath(ctx, path); err != nil {
			faults = append(faults, err)
			if _, missing := errors.AsType[missingError](err); !missing {
				break // a dead server would make each further path wait too
			}
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	in.place()
	if err := in.findRepeated(); err != nil {
		return nil, err
	}
	return in, in.noteSharedFirstLine(ctx)
}

type missingError struct{ error }

func (m missingError) Unwrap() error { return m.error }

func (in *Input) addPath(ctx context.Context, path string) error {
	matches, exact, err := in.params.Storage.Glob(ctx, path)
	if err != nil {
		return err
	}
	if !exact {
		matches = slices.DeleteFunc(matches, func(match storage.Info) bool { return match.Path.IsHidden() })
	}
	if len(matches) == 0 {
		return missingError{in.params.Storage.Missing("input", path, exact)}
	}
	for _, match := range matches {
		if match.Kind == storage.Folder {
			err = in.addFolder(ctx, match, nil)
		} else {
			err = in.addNamedFile(ctx, match)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addNamedFile reads a part of a result as its folder would be read.
func (in *Input) addNamedFile(ctx context.Context, file storage.Info) error {
	dir := file.Path.Dir()
	if result.IsPart(file) && in.params.Format == "" && !in.params.Raw && dir != in.lastDescribed {
		in.lastDescribed = dir
		files, err := in.params.Storage.FileSystem(dir)
		if err != nil {
			return err
		}
		entries, err := files.List(ctx, dir)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		if _, err := in.describe(ctx, files, dir, entries); err != nil {
			return err
		}
	}
	if described := in.Results[dir]; described != nil && result.IsPart(file) {
		return in.addFile(ctx, file, &described.Layout)
	}
	return in.addFile(ctx, file, nil)
}

// describe returns the layout of a folder that is a result, and notes its description.
func (in *Input) describe(ctx context.Context, files storage.FileSystem, dir storage.Path, entries []storage.Info) (*result.Layout, error) {
	described, err := result.Describe(ctx, files, entries)
	if described != nil {
		in.Results[dir] = described
		return &described.Layout, nil
	}
	if in.params.Format != "" {
		return nil, nil
	}
	return nil, err
}

func (in *Input) addFolder(ctx context.Context, folder storage.Info, ancestors []storage.Path) error {
	if err := folder.CheckLoop(ancestors); err != nil {
		return err
	}
	files, err := in.params.Storage.FileSystem(folder.Path)
	if err != nil {
		return err
	}
	entries, err := files.List(ctx, folder.Path)
	if err != nil {
		return err
	}
	layout, err := in.describe(ctx, files, folder.Path, entries)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		var err error
		switch {
		case entry.Path.IsHidden():
		case entry.Kind != storage.Folder || entry.Unsupported != "" && entry.Path == folder.Path.Join(""):
			err = in.addFile(ctx, entry, layout)
		case in.params.Recursive:
			err = in.addFolder(ctx, entry, append(ancestors, folder.Path))
		case !in.params.IgnoreSubfolders:
			err = fault.Input("input %s is a folder within a folder\nAdd textfile.Params.Recursive to read it too", entry.Path)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (in *Input) addFile(ctx context.Context, file storage.Info, layout *result.Layout) error {
	if file.Unsupported != "" {
		return fmt.Errorf("cannot read input %s: %s", file.Path, file.Unsupported)
	}
	if limit := cmp.Or(in.params.MaxFiles, defaultMaxFiles); len(in.files) == limit {
		return fault.Limit("the input has more than the limit of %d files\nRaise textfile.Params.MaxFiles, or join small files first", limit)
	}
	file, err := in.pin(ctx, file)
	if file.Open {
		in.Open = append(in.Open, file.Path)
	}
	if err != nil {
		return err
	}
	added := record.NewFile(file)
	format, err := in.formatOf(added, layout)
	if !slices.Contains(in.formats, format) {
		in.formats = append(in.formats, format)
	}
	added.Format = uint16(slices.Index(in.formats, format))
	in.files = append(in.files, added)
	return err
}

// pin costs a read of a local file. Among very many, it is therefore kept for those that
// may still be growing. Any other fails the job if it changes at all.
func (in *Input) pin(ctx context.Context, file storage.Info) (storage.Info, error) {
	const many, idle = 1000, time.Hour
	if file.Path.IsLocal() && len(in.files) >= many && time.Since(file.Modified) > idle {
		return file, nil
	}
	files, err := in.params.Storage.FileSystem(file.Path)
	if err != nil {
		return file, err
	}
	return storage.Pin(ctx, files, file)
}

func (in *Input) findRepeated() error {
	times := make(map[storage.Path]uint8, len(in.files))
	for _, file := range in.files {
		if times[file.Path] == 1 {
			if file.Kind == storage.Pipe {
				return fmt.Errorf("input %s is named twice, but a pipe can be read only once", file.Path)
			}
			in.Repeated = append(in.Repeated, file.Path)
		}
		times[file.Path] = min(times[file.Path]+1, 2)
	}
	return nil
}
