package partfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/storage"
)

// While a job runs, its output folder holds:
//
//	_temporary/claim        the ID of the job that may commit
//	_temporary/ID/attempts  each part as it is written, and the future _SUCCESS
//	_temporary/ID/scratch   runs that did not fit in memory
//	_temporary/ID/old       the result being replaced, once the commit has begun
//	_temporary/ID/moving    present once all of that result has been set aside
//	_temporary/ID/receipt   the totals, once the commit is complete
//
// Every change to the result is a move out of or into _temporary/ID. A job that
// takes over removes that folder, so the earlier job can change nothing more.
const (
	temporaryName = "_temporary"
	successName   = "_SUCCESS"
)

// job is one job's hold on an output.
type job struct {
	Params Params
	ID     string
	// Dir is empty if the result is printed.
	Dir           storage.Path
	Work, Scratch storage.Path

	files storage.FileSystem
}

func unpackJob(packed wire.Packed[job]) (job, error) {
	j, err := packed.Unpack()
	if err == nil {
		j.files, err = j.Params.Storage.FileSystem(j.Work)
	}
	return j, wire.Mark(err)
}

func (j job) prints() bool            { return j.Dir == "" }
func (j job) temporary() storage.Path { return j.Dir.Join(temporaryName) }
func (j job) claim() storage.Path     { return j.temporary().Join("claim") }
func (j job) attempts() storage.Path  { return j.Work.Join("attempts") }
func (j job) old() storage.Path       { return j.Work.Join("old") }
func (j job) moving() storage.Path    { return j.Work.Join("moving") }
func (j job) receipt() storage.Path   { return j.Work.Join("receipt") }

// ErrTakenOver means that another job has claimed the output.
var ErrTakenOver = errors.New("another job has taken over the output")

// checkClaim returns [ErrTakenOver] unless this job still holds the output.
func (j job) checkClaim(ctx context.Context) error {
	if j.prints() {
		return nil
	}
	holder, err := storage.ReadFile(ctx, j.files, j.claim())
	if errors.Is(err, fs.ErrNotExist) || err == nil && string(holder) != j.ID {
		return fmt.Errorf("%w %s, or it was removed", ErrTakenOver, j.Dir)
	}
	return err
}

var (
	partName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+)-\d{5}$`) })
	// leftoverName matches what we and Hadoop put in _temporary.
	leftoverName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(claim|\.?[A-Z2-7]{26}.*|\d+|_attempt_.+)$`)
	})
)

// prefixOf returns what a part's name starts with, or "" if entry is no part and no
// checksum of one. For _SUCCESS it is that name.
func prefixOf(entry storage.Info) string {
	name := entry.Path.Base()
	if checked, ok := strings.CutSuffix(name, ".crc"); ok && strings.HasPrefix(name, ".") {
		name = strings.TrimPrefix(checked, ".")
	}
	match := partName().FindStringSubmatch(strings.TrimSuffix(name, codec.ForFile(name).Suffix()))
	switch {
	case entry.Kind != storage.File:
	case name == successName:
		return name
	case match != nil:
		return match[1]
	}
	return ""
}

// isUsual reports whether entry has a name that this job, or a default one, writes.
func (j job) isUsual(entry storage.Info) bool {
	return slices.Contains([]string{successName, j.Params.Prefix, "part", "part-r", "part-m"}, prefixOf(entry))
}

// isResult also allows for a Hadoop job with a base name of its own.
func (j job) isResult(entry storage.Info) bool {
	return j.isUsual(entry) || strings.HasSuffix(prefixOf(entry), "-r") || strings.HasSuffix(prefixOf(entry), "-m")
}

// list returns what dir holds, which is nothing if it is missing.
func (j job) list(ctx context.Context, dir storage.Path) ([]storage.Info, error) {
	entries, err := j.files.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// note writes one of the small files that only this job reads.
func (j job) note(ctx context.Context, path storage.Path, content []byte) error {
	return storage.WriteFile(ctx, j.files, path, storage.WriteOptions{Temporary: true}, content)
}

// release removes the job's own files and, if it still holds it, its claim.
func (j job) release(ctx context.Context) error {
	j.emptyLocalScratch(ctx)
	if err := j.removeFolders(ctx); err != nil || j.prints() {
		return err
	}
	if err := j.checkClaim(ctx); errors.Is(err, ErrTakenOver) {
		return nil
	} else if err != nil {
		return err
	}
	if err := j.files.Remove(ctx, j.claim()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = j.files.Remove(ctx, j.temporary()) // fails if the next job is already in it
	return nil
}

// emptyLocalScratch has all cores help, because freeing large files takes a while.
// Listing follows links, so it is only for a folder that this job made itself.
// removeFolders reports what it fails to remove.
func (j job) emptyLocalScratch(ctx context.Context) {
	if files, err := j.Params.Storage.FileSystem(j.Scratch); err == nil && j.Scratch.IsLocal() {
		runs, _ := files.List(ctx, j.Scratch)
		_ = eachInParallel(ctx, runs, func(ctx context.Context, run storage.Info) error { return files.Remove(ctx, run.Path) })
	}
}

// removeFolders removes the job's scratch and working folders.
func (j job) removeFolders(ctx context.Context) error {
	files, err := j.Params.Storage.FileSystem(j.Scratch)
	if err != nil {
		return err
	}
	if err = j.files.RemoveAll(ctx, j.Work); j.Params.Scratch == "" {
		return err
	}
	return errors.Join(err, files.RemoveAll(ctx, j.Scratch))
}
