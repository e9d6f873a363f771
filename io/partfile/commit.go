package partfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/tally"
)

// parallelMoves matters on Cloud Storage, where each move is a copy.
const parallelMoves = 16

// receipt is the proof that a commit is complete.
type receipt struct {
	Totals tally.Totals
	// Sizes holds the size of each part, by its name.
	Sizes map[string]int64
}

// commit publishes the attempts. It can be repeated from any point.
func (j job) commit(ctx context.Context, attempts []attempt) error {
	done := receipt{Sizes: map[string]int64{}}
	for _, a := range attempts {
		done.Totals.Add(a.Totals)
		done.Sizes[j.Params.partName(a.Part)] = a.Size
	}
	if len(attempts) != j.Params.Parts || len(done.Sizes) != j.Params.Parts {
		return fmt.Errorf("the runner delivered %d of %d parts", len(attempts), j.Params.Parts)
	}
	committed, err := storage.Exists(ctx, j.files, j.receipt())
	if err == nil && !committed && !j.prints() {
		err = j.publish(ctx, attempts, done)
	}
	if err == nil && !committed {
		err = j.note(ctx, j.receipt(), wire.Pack(done))
	}
	if j.Params.Unattended {
		return j.finishUnattended(ctx, done, err)
	}
	return err
}

// finishUnattended cleans up, which takes the receipt too. So a commit that comes
// again afterwards can only look at the result.
func (j job) finishUnattended(ctx context.Context, done receipt, commitErr error) error {
	if commitErr == nil {
		return j.release(ctx)
	}
	if working, err := storage.Exists(ctx, j.files, j.temporary()); err == nil && !working && j.verify(ctx, done) == nil {
		return nil
	}
	return commitErr
}

func (j job) publish(ctx context.Context, attempts []attempt, done receipt) error {
	// Staged before the claim is checked, so that a job that takes over later is
	// sure to remove it.
	success := storage.Info{Path: j.attempts().Join(successName)}
	if err := j.note(ctx, success.Path, nil); err != nil {
		return err
	}
	if err := j.setAside(ctx); err != nil {
		return err
	}
	err := eachInParallel(ctx, attempts, func(ctx context.Context, a attempt) error {
		err := j.files.Rename(ctx, storage.Info{Path: a.Path}, j.Dir.Join(j.Params.partName(a.Part)))
		if errors.Is(err, fs.ErrNotExist) {
			return nil // an earlier commit moved it, or else verify fails
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := j.verify(ctx, done); err != nil {
		return err
	}
	if err := j.checkClaim(ctx); err != nil {
		return err
	}
	if err := j.files.Sync(ctx, j.Dir); err != nil || j.Params.OmitSuccess {
		return err
	}
	if err := j.files.Rename(ctx, success, j.Dir.Join(successName)); err != nil {
		return err
	}
	return j.files.Sync(ctx, j.Dir)
}

// setAside moves the old result out of the way, unless that has been done.
func (j job) setAside(ctx context.Context) error {
	// Listed first: if the checks then pass, nothing listed is a newer job's, or ours.
	result, err := j.listResult(ctx)
	if err != nil {
		return err
	}
	if begun, err := storage.Exists(ctx, j.files, j.moving()); begun || err != nil {
		return errors.Join(err, j.checkClaim(ctx))
	}
	if err := j.checkClaim(ctx); err != nil {
		return err
	}
	if err := j.withdraw(ctx, result, j.old()); err != nil {
		return err
	}
	return j.note(ctx, j.moving(), nil)
}

func (j job) listResult(ctx context.Context) ([]storage.Info, error) {
	entries, err := j.list(ctx, j.Dir)
	return slices.DeleteFunc(entries, func(entry storage.Info) bool { return !j.isResult(entry) }), err
}

// withdraw moves a result into one of the job's folders, _SUCCESS first.
func (j job) withdraw(ctx context.Context, result []storage.Info, into storage.Path) error {
	if len(result) == 0 {
		return nil
	}
	if err := j.files.Mkdir(ctx, into, fs.ModePerm); err != nil {
		return err
	}
	success, parts := splitSuccess(result)
	if err := j.moveAll(ctx, success, into); err != nil {
		return err
	}
	if err := j.files.Sync(ctx, j.Dir); err != nil {
		return err
	}
	return j.moveAll(ctx, parts, into)
}

func splitSuccess(result []storage.Info) (success, parts []storage.Info) {
	for _, entry := range result {
		if entry.Path.Base() == successName {
			success = append(success, entry)
		} else {
			parts = append(parts, entry)
		}
	}
	return success, parts
}

func (j job) moveAll(ctx context.Context, entries []storage.Info, into storage.Path) error {
	return eachInParallel(ctx, entries, func(ctx context.Context, entry storage.Info) error {
		return j.files.Rename(ctx, entry, into.Join(entry.Path.Base()))
	})
}

func eachInParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelMoves)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}

// verify checks that the folder holds this job's parts and no others.
func (j job) verify(ctx context.Context, done receipt) error {
	result, err := j.listResult(ctx)
	if err != nil {
		return err
	}
	_, parts := splitSuccess(result)
	differs := func(part storage.Info) bool {
		size, ours := done.Sizes[part.Path.Base()]
		return !ours || size != part.Size
	}
	if len(parts) != len(done.Sizes) || slices.ContainsFunc(parts, differs) {
		return fmt.Errorf("the parts in %s are not those that this job wrote", j.Dir)
	}
	return nil
}

// rollBack undoes a commit, however far it got.
func (j job) rollBack(ctx context.Context) error {
	// A worker that is still running can then publish nothing more.
	if err := j.files.RemoveAll(ctx, j.attempts()); err != nil {
		return err
	}
	ours, err := j.listResult(ctx)
	if err != nil {
		return err
	}
	begun, err := storage.Exists(ctx, j.files, j.moving())
	if err != nil {
		return err
	}
	old, err := j.list(ctx, j.old())
	if err != nil {
		return err
	}
	if err := j.checkClaim(ctx); err != nil {
		return err
	}
	if begun {
		if err := j.withdraw(ctx, ours, j.Work.Join("discarded")); err != nil {
			return err
		}
	}
	success, parts := splitSuccess(old)
	if err := j.moveAll(ctx, parts, j.Dir); err != nil || len(success) == 0 {
		return err
	}
	if err := j.files.Sync(ctx, j.Dir); err != nil {
		return err
	}
	return j.moveAll(ctx, success, j.Dir)
}
