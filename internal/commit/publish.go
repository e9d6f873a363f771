package commit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// A Part is a file that has been written whole in the staged folder.
type Part struct {
	Staged storage.Path
	// Name is what it is to be called in the output.
	Name string
	Size int64
}

// A Result is what a job has to publish.
type Result struct {
	Parts []Part
	// Description is encoded. Without one, there is no _SUCCESS either.
	Description []byte
	// Summary is what [Hold.Confirm] gives the launcher.
	Summary []byte
}

// Digest is that of the parts, for their description.
func Digest(parts []Part) string {
	entries := make([]storage.Info, len(parts))
	for i, part := range parts {
		entries[i] = storage.Info{Path: storage.Path("/" + part.Name), Size: part.Size}
	}
	return result.Digest(entries)
}

// A journal is all that it takes to finish a commit or to undo it.
type journal struct {
	// Old holds the files that are replaced, by name, and New the names of their successors.
	Old     map[string]oldFile
	New     []string
	Summary []byte
}

type oldFile struct {
	Size    int64
	Version string
}

// readJournal returns nil if there is none.
func (h Hold) readJournal(ctx context.Context) (*journal, error) {
	encoded, err := storage.ReadFile(ctx, h.files, h.journal())
	if err != nil {
		return nil, driver.IgnoreMissing(err)
	}
	var j journal
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&j); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", h.journal(), err)
	}
	return &j, nil
}

// Publish commits a result. It can be repeated from any point.
func (h Hold) Publish(ctx context.Context, r Result) error {
	if err := h.stageMarks(ctx, r); err != nil {
		return err
	}
	if h.Dir == "" {
		if err := h.writeJournal(ctx, &journal{Summary: r.Summary}); err != nil {
			return err
		}
		return h.moveStaged(ctx, h.receipt())
	}
	old, err := h.begin(ctx, r)
	if err != nil {
		return err
	}
	if err := h.setAside(ctx, old); err != nil {
		return err
	}
	if err := h.moveIn(ctx, r); err != nil {
		return err
	}
	return h.seal(ctx, r)
}

func (h Hold) stageMarks(ctx context.Context, r Result) error {
	if err := h.mark(ctx, h.Staged().Join(h.receipt().Base())); err != nil || r.Description == nil || h.Dir == "" {
		return err
	}
	success := h.Staged().Join(result.Success)
	if err := h.mark(ctx, success); err != nil {
		return err
	}
	return result.Attach(ctx, h.files, success, r.Description)
}

// moveStaged moves the staged file of the same name to a path.
func (h Hold) moveStaged(ctx context.Context, to storage.Path) error {
	return h.files.Rename(ctx, storage.Info{Path: h.Staged().Join(to.Base())}, to)
}

// begin sees to it that there is a journal, and returns what is left of the old result.
func (h Hold) begin(ctx context.Context, r Result) ([]storage.Info, error) {
	// Listed first: if there is no journal afterwards, no earlier try has changed anything.
	entries, err := h.listHeld(ctx, h.Permit())
	if err != nil {
		return nil, err
	}
	entries = h.resultIn(entries)
	j, err := h.readJournal(ctx)
	if err != nil {
		return nil, err
	}
	if j != nil {
		return slices.DeleteFunc(entries, func(entry storage.Info) bool {
			return j.Old[entry.Path.Base()] != oldFile{entry.Size, entry.Version}
		}), nil
	}
	if len(entries) > 0 && !h.Overwrite {
		return nil, h.exists()
	}
	j = &journal{Old: map[string]oldFile{}, New: []string{result.DescriptionFile}, Summary: r.Summary}
	for _, entry := range entries {
		j.Old[entry.Path.Base()] = oldFile{entry.Size, entry.Version}
	}
	for _, part := range r.Parts {
		j.New = append(j.New, part.Name)
	}
	return entries, h.writeJournal(ctx, j)
}

func (h Hold) writeJournal(ctx context.Context, j *journal) error {
	staged := h.Staged().Join(h.journal().Base())
	err := h.files.Write(ctx, staged, storage.WriteOptions{Temporary: h.Dir == ""}, func(w io.Writer) error {
		return gob.NewEncoder(w).Encode(j)
	})
	if err != nil {
		return err
	}
	if err := h.Check(ctx); err != nil {
		return err
	}
	return h.moveStaged(ctx, h.journal())
}

func (h Hold) setAside(ctx context.Context, old []storage.Info) error {
	if len(old) == 0 {
		return nil
	}
	if err := h.files.Mkdir(ctx, h.old(), fs.ModePerm); err != nil {
		return err
	}
	// After a power cut, the way to the old result must still be there.
	for _, dir := range []storage.Path{h.Work, h.temporary()} {
		if err := h.files.Sync(ctx, dir); err != nil {
			return err
		}
	}
	success, others := splitSuccess(old)
	if err := h.withdrawSuccess(ctx, success, h.old(), h.Permit()); err != nil {
		return err
	}
	return h.moveAll(ctx, others, h.old())
}

// withdrawSuccess makes sure that _SUCCESS is gone before anything else changes.
func (h Hold) withdrawSuccess(ctx context.Context, success []storage.Info, into, permit storage.Path) error {
	if err := h.moveAll(ctx, success, into); err != nil {
		return err
	}
	if err := h.files.Sync(ctx, h.Dir); err != nil {
		return err
	}
	// If another job has stopped this one, the move may have done nothing.
	return h.check(ctx, permit)
}

func (h Hold) moveIn(ctx context.Context, r Result) error {
	parts := r.Parts
	if _, labelled := h.files.(driver.Labeler); !labelled && r.Description != nil {
		parts = append(slices.Clip(parts), Part{Staged: h.Staged().Join(result.DescriptionFile), Name: result.DescriptionFile})
	}
	return eachInParallel(ctx, parts, func(ctx context.Context, part Part) error {
		return driver.IgnoreMissing(h.files.Rename(ctx, storage.Info{Path: part.Staged}, h.Dir.Join(part.Name)))
	})
}

// seal checks the folder against the digest in the description, and marks it.
func (h Hold) seal(ctx context.Context, r Result) error {
	entries, err := h.listHeld(ctx, h.Permit())
	if err != nil {
		return err
	}
	if result.Digest(entries) != Digest(r.Parts) {
		return fmt.Errorf("the parts in %s are not those that this job wrote", h.Dir)
	}
	if err := h.files.Sync(ctx, h.Dir); err != nil {
		return err
	}
	if r.Description != nil {
		if err := h.moveStaged(ctx, h.Dir.Join(result.Success)); err != nil {
			return err
		}
		if err := h.files.Sync(ctx, h.Dir); err != nil {
			return err
		}
	}
	return h.moveStaged(ctx, h.receipt())
}

// ErrNotCommitted means that a job ended without publishing its result, as a
// cancelled one does without any error from its runner.
var ErrNotCommitted = errors.New("the job ended without writing its result; it may have been cancelled")

// Confirm returns the summary of a result that this job has published.
func (h Hold) Confirm(ctx context.Context) ([]byte, error) {
	committed, err := storage.Exists(ctx, h.files, h.receipt())
	if err == nil && !committed {
		committed, err = h.HasPublished(ctx)
	}
	if err != nil {
		return nil, err
	}
	j, err := h.readJournal(ctx)
	if err != nil {
		return nil, err
	}
	if j == nil || !committed {
		return nil, cmp.Or(h.Check(ctx), ErrNotCommitted)
	}
	return j.Summary, nil
}

// HasPublished reports whether the result in the folder is described as this job's.
// It tells without a receipt: one that was never written, or has been cleaned up.
func (h Hold) HasPublished(ctx context.Context) (bool, error) {
	if h.Dir == "" {
		return false, nil
	}
	entries, err := h.list(ctx, h.Dir)
	if err != nil {
		return false, err
	}
	described, err := result.Describe(ctx, h.files, entries)
	if described == nil || described.ID != h.ID {
		return false, err
	}
	return true, h.files.Sync(ctx, h.Dir)
}
