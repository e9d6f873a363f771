package textfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/ahead"
	"github.com/beamtally/beamtally/io/codec"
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
	return in.addEntries(ctx, matches, nil, func(file storage.Info) error { return in.addNamedFile(ctx, file) })
}

// A listing is what a folder holds, with its description if it is a result.
type listing struct {
	entries   []storage.Info
	described *result.Description
}

func (in *Input) list(ctx context.Context, dir storage.Path) (l listing, err error) {
	files, err := in.params.Storage.FileSystem(dir)
	if err == nil {
		l.entries, err = files.List(ctx, dir)
	}
	if err != nil {
		return l, err
	}
	if l.described, err = result.Describe(ctx, files, l.entries); in.params.Format != "" {
		return l, nil // the format is given, so a description that cannot be read is not needed
	}
	return l, err
}

// addEntries adds files and folders in order. It lists the folders ahead.
func (in *Input) addEntries(ctx context.Context, entries []storage.Info, ancestors []storage.Path, addFile func(storage.Info) error) error {
	var folders []storage.Info
	atOnce := 1
	for _, entry := range entries {
		if isListed(entry) {
			folders, atOnce = append(folders, entry), storage.Overlap(entry.Path)
		}
	}
	next, stop := iter.Pull2(ahead.Map(folders, atOnce, func(folder storage.Info) (listing, error) {
		if err := folder.CheckLoop(ancestors); err != nil {
			return listing{}, err
		}
		return in.list(ctx, folder.Path)
	}))
	defer stop()
	for _, entry := range entries {
		var err error
		if !isListed(entry) {
			err = addFile(entry)
		} else if l, listErr, _ := next(); listErr != nil {
			err = listErr
		} else {
			err = in.addFolder(ctx, entry.Path, l, ancestors)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// isListed is false for a folder without a name, which a flat store can have.
func isListed(entry storage.Info) bool {
	return entry.Kind == storage.Folder && (entry.Unsupported == "" || !strings.HasSuffix(string(entry.Path), "/"))
}

// addNamedFile reads a part of a result as its folder would be read.
func (in *Input) addNamedFile(ctx context.Context, file storage.Info) error {
	dir := file.Path.Dir()
	if result.IsPart(file) && in.params.Format == "" && !in.params.Raw && dir != in.lastDescribed {
		in.lastDescribed = dir
		l, err := in.list(ctx, dir)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		in.layoutOf(dir, l)
	}
	if described := in.Results[dir]; described != nil && result.IsPart(file) {
		return in.addFile(ctx, file, &described.Layout)
	}
	return in.addFile(ctx, file, nil)
}

// layoutOf returns that of a folder that is a result, and notes its description.
func (in *Input) layoutOf(dir storage.Path, l listing) *result.Layout {
	if l.described == nil {
		return nil
	}
	in.Results[dir] = l.described
	return &l.described.Layout
}

// tableByLog has the hidden folders that say which of a table's files are current.
var tableByLog = map[string]string{"_delta_log": "Delta", ".hoodie": "Hudi"}

func (in *Input) addFolder(ctx context.Context, dir storage.Path, l listing, ancestors []storage.Path) error {
	layout := in.layoutOf(dir, l)
	for _, entry := range l.entries {
		if kind := tableByLog[entry.Path.Base()]; kind != "" && !in.params.Raw {
			return fault.Input("input %s is a %s table, which keeps files that are no longer part of it\nExport it first, or name its files to read them all", dir, kind)
		}
	}
	entries := slices.DeleteFunc(l.entries, func(entry storage.Info) bool {
		return entry.Path.IsHidden() || isListed(entry) && !in.params.Recursive && in.params.IgnoreSubfolders
	})
	if at := slices.IndexFunc(entries, isListed); at >= 0 && !in.params.Recursive {
		return fault.Input("input %s is a folder within a folder\nAdd textfile.Params.Recursive to read it too", entries[at].Path)
	}
	return in.addEntries(ctx, entries, append(slices.Clip(ancestors), dir), func(file storage.Info) error { return in.addFile(ctx, file, layout) })
}

func (in *Input) addFile(ctx context.Context, file storage.Info, layout *result.Layout) error {
	if file.Unsupported != "" {
		return fmt.Errorf("cannot read input %s: %s", file.Path, file.Unsupported)
	}
	// A path is held in several copies, so a long one takes the memory of several files.
	const usualPath = 100
	in.weight += max(len(file.Path), usualPath)
	if limit := cmp.Or(in.params.MaxFiles, defaultMaxFiles); in.weight > limit*usualPath {
		return fault.Limit("the input has more than the limit of %d files, where a path counts once for each 100 bytes\nRaise textfile.Params.MaxFiles, or join small files first", limit)
	}
	in.hasLinks = in.hasLinks || file.Link && file.Kind == storage.File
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
	added.Section = in.params.sectionOf(added)
	added.Format = uint16(slices.Index(in.formats, format))
	in.files = append(in.files, added)
	return err
}

// sectionOf returns the size at which a file is cut by its compressed blocks, or 0. Each cut costs a block.
func (p Params) sectionOf(file record.File) int64 {
	const least, usual = 1 << 20, 32 << 20
	size := min(max(cmp.Or(p.SplitSize, usual), least), usual)
	if file.Codec() != codec.Bzip2 || file.Kind != storage.File || file.Size <= size || p.NeedsOffsets {
		return 0
	}
	return size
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
		path := file.Path
		if in.hasLinks && file.Kind == storage.File {
			path = path.Real()
		}
		if times[path] == 1 {
			if file.Kind == storage.Pipe {
				return fmt.Errorf("input %s is named twice, but a pipe can be read only once", file.Path)
			}
			in.Repeated = append(in.Repeated, file.Path)
		}
		times[path] = min(times[path]+1, 2)
	}
	return nil
}
