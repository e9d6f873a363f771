package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"

	"github.com/beamtally/beamtally/io/storage"
)

// writeScratch makes a scratch file under a new name, so that a repeated bundle
// never disturbs the files of another attempt.
func writeScratch(ctx context.Context, config Config, size int64, fill func(storage.Path, io.Writer) error) error {
	files, err := config.Storage.FileSystem(config.Scratch)
	if err != nil {
		return err
	}
	path := config.Scratch.Join("run-" + rand.Text())
	err = files.Write(ctx, path, storage.WriteOptions{SizeHint: size, Temporary: true}, func(w io.Writer) error {
		return fill(path, w)
	})
	if err != nil {
		return fmt.Errorf("scratch space: %w", err)
	}
	return nil
}

// removeScratch frees space early. The job removes what this fails to.
func removeScratch(ctx context.Context, config Config, path storage.Path) {
	if files, err := config.Storage.FileSystem(path); err == nil {
		_ = files.Remove(ctx, path)
	}
}

// scratchFiles are the files of a merge's earlier passes, which nothing else uses.
type scratchFiles struct {
	config Config
	own    []storage.Path
	share  fileShare
}

// narrow sorts any piles, and merges groups of runs until those that are left can be read together. It
// takes the smallest, and no more of them than it must.
func (s *scratchFiles) narrow(ctx context.Context, runs []Run) ([]Run, error) {
	runs, err := sortPiles(ctx, s.config, runs, "")
	if err != nil {
		return nil, err
	}
	pending := slices.DeleteFunc(slices.Clone(runs), func(run Run) bool { return !run.isInFile() })
	for {
		slices.SortFunc(pending, func(a, b Run) int { return cmp.Compare(a.Size, b.Size) })
		n := s.share.take(s.config.fanIn(pending))
		if n == len(pending) {
			return append(slices.DeleteFunc(slices.Clone(runs), Run.isInFile), pending...), nil
		}
		group := pending[:min(n, len(pending)-n+1)]
		var merged Run
		err := writeScratch(ctx, s.config, decodedSize(group), func(path storage.Path, w io.Writer) (err error) {
			merged, err = mergeToRun(ctx, s.config, group, writeTo(w))
			merged.File = path
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, run := range group {
			if i := slices.Index(s.own, run.File); i >= 0 {
				removeScratch(ctx, s.config, run.File)
				s.own = slices.Delete(s.own, i, i+1)
			}
		}
		s.own = append(s.own, merged.File)
		pending = append(pending[len(group):], merged)
	}
}

func (s *scratchFiles) close(ctx context.Context) {
	s.share.release()
	for _, path := range s.own {
		removeScratch(ctx, s.config, path)
	}
}

func writeTo(w io.Writer) func([]byte) error {
	return func(data []byte) error {
		_, err := w.Write(data)
		return err
	}
}
