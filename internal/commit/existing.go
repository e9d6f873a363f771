package commit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// ErrExists means that the output is there already, and may not be replaced.
var ErrExists = errors.New("already exists")

// ErrIsFile comes with [ErrExists] where Overwrite would not help.
var ErrIsFile = errors.New("is a file, which is never replaced")

func (h Hold) exists() error { return fmt.Errorf("output %s %w", h.Dir, ErrExists) }

// CheckExisting refuses an output that is there, unless it may be overwritten: it
// holds only what jobs have written, and none of the inputs.
func (h *Hold) CheckExisting(ctx context.Context, inputs []storage.Path) error {
	if h.Dir == "" {
		return nil
	}
	switch info, err := h.files.Stat(ctx, h.Dir); {
	case err != nil:
		return driver.IgnoreMissing(err)
	case info.Kind != storage.Folder:
		return fmt.Errorf("%w, and %w", h.exists(), ErrIsFile)
	case !h.Overwrite:
		return h.exists()
	}
	entries, err := h.list(ctx, h.Dir)
	if err != nil {
		return err
	}
	if err := h.acceptDescribed(ctx, entries); err != nil {
		return err
	}
	stranger, err := h.findStranger(ctx, entries)
	if stranger != "" {
		return fmt.Errorf("output %s holds %q, which no job wrote, so it is not overwritten", h.Dir, strings.TrimPrefix(string(stranger), string(h.Dir.Join(""))))
	}
	if err != nil {
		return err
	}
	return h.CheckOutside(ctx, inputs)
}

// CheckOutside refuses inputs that lie within the output.
func (h Hold) CheckOutside(ctx context.Context, inputs []storage.Path) error {
	if h.Dir == "" {
		return nil
	}
	input, err := h.Storage.FindWithin(ctx, h.Dir, inputs...)
	if input == "" && err == nil && h.Dir.IsLocal() && slices.Contains(inputs, storage.Stdin) {
		var entries []storage.Info
		if entries, err = h.list(ctx, h.Dir); slices.ContainsFunc(entries, isStdin) {
			input = storage.Stdin
		}
	}
	if err == nil && input != "" {
		return fmt.Errorf("output %s holds the input %s, so it is not overwritten", h.Dir, input)
	}
	return err
}

func isStdin(file storage.Info) bool {
	stdin, _ := os.Stdin.Stat()
	stat, _ := os.Stat(string(file.Path))
	return os.SameFile(stdin, stat) // false if either is nil
}

// acceptDescribed allows the parts of a result of ours, whatever their prefix.
func (h *Hold) acceptDescribed(ctx context.Context, entries []storage.Info) error {
	described, err := result.Describe(ctx, h.files, entries)
	if at := slices.IndexFunc(entries, result.IsPart); described != nil && at >= 0 {
		h.Prefixes = append(h.Prefixes, result.PrefixOf(entries[at].Path.Base()))
	}
	if errors.Is(err, result.ErrNewerFormat) {
		return nil
	}
	return err
}

// leftoverName matches what we and Hadoop put in _temporary.
var leftoverName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(claim|\.?[A-Z2-7]{26}.*|\d+|_attempt_.+)$`)
})

// findStranger returns an entry that no job wrote, or "".
func (h Hold) findStranger(ctx context.Context, entries []storage.Info) (storage.Path, error) {
	isTemporary := func(e storage.Info) bool { return e.Path == h.temporary() && e.Kind == storage.Folder && !e.Link }
	// An unusual name is taken for a part only where a job has left its mark.
	marked := slices.ContainsFunc(entries, func(e storage.Info) bool { return isTemporary(e) || e.Path.Base() == result.Success })
	for _, entry := range entries {
		if !isTemporary(entry) && !h.isUsual(entry) && (!marked || !h.isResult(entry)) {
			return entry.Path, nil
		}
	}
	leftovers, err := h.list(ctx, h.temporary())
	for _, entry := range leftovers {
		if entry.Link || !leftoverName().MatchString(entry.Path.Base()) {
			return entry.Path, nil
		}
	}
	return "", err
}

// prefixOf returns the prefix of a part or of Hadoop's checksum of one, or "". For
// the other files of a result it returns _SUCCESS.
func prefixOf(entry storage.Info) string {
	name := entry.Path.Base()
	if checked, ok := strings.CutSuffix(name, ".crc"); ok && strings.HasPrefix(name, ".") && name != result.DescriptionFile {
		name = strings.TrimPrefix(checked, ".")
	}
	switch {
	case entry.Kind != storage.File:
		return ""
	case name == result.Success, name == result.DescriptionFile:
		return result.Success
	}
	return result.PrefixOf(name)
}

// isUsual reports whether entry has a name that this job, or a default one, writes.
func (h Hold) isUsual(entry storage.Info) bool {
	prefix := prefixOf(entry)
	return slices.Contains([]string{result.Success, "part", "part-r", "part-m"}, prefix) || slices.Contains(h.Prefixes, prefix)
}

// isResult also allows for a Hadoop job with a base name of its own.
func (h Hold) isResult(entry storage.Info) bool {
	return h.isUsual(entry) || strings.HasSuffix(prefixOf(entry), "-r") || strings.HasSuffix(prefixOf(entry), "-m")
}

// resultIn returns the entries that belong to a result.
func (h Hold) resultIn(entries []storage.Info) []storage.Info {
	return slices.DeleteFunc(entries, func(entry storage.Info) bool { return !h.isResult(entry) })
}
