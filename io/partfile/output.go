package partfile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/beamtally/beamtally/internal/runner/wire"
	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/transforms/tally"
)

// ErrExists means that the output is there already, and may not be replaced.
var ErrExists = errors.New("already exists")

// ErrIsFile comes with [ErrExists] where Overwrite would not help.
var ErrIsFile = errors.New("is a file, which is never replaced")

// ErrNotCommitted means that a job ended without publishing its result, as a
// cancelled one does without any error from its runner.
var ErrNotCommitted = errors.New("the job ended without writing its result; it may have been cancelled")

// private keeps a job's unfinished data from other users.
const private fs.FileMode = 0o700

// An Output is a folder that has been claimed for one [Write].
type Output struct {
	job job
	// made holds the folders that Claim made, outermost first.
	made []storage.Path
	keep bool
}

// Claim reserves the output for a job that reads the given inputs, which it will
// never replace. The caller must Close it.
func Claim(ctx context.Context, params Params, inputs ...storage.Path) (_ *Output, err error) {
	if err := params.Validate(); err != nil {
		return nil, err
	}
	out := &Output{job: job{Params: params.withDefaults(), ID: rand.Text()}}
	if err := out.job.locate(); err != nil {
		return nil, err
	}
	if !out.job.prints() {
		if err := out.job.checkExisting(ctx, inputs); err != nil {
			return nil, err
		}
	}
	if err := out.prepare(ctx); err != nil {
		ctx = context.WithoutCancel(ctx)
		_ = out.job.release(ctx)
		if !errors.Is(err, ErrExists) { // else the folders are the winner's
			out.removeMade(ctx)
		}
		return nil, err
	}
	return out, nil
}

// scratchPrefix and a job's ID name its folder within one that others use too.
const scratchPrefix = "beamtally-"

func (j *job) locate() (err error) {
	config := j.Params.Storage
	if j.Params.Dir == Stdout {
		j.Work, err = config.Local().Resolve(os.TempDir())
		j.Work = j.Work.Join(scratchPrefix + j.ID)
	} else {
		j.Dir, err = config.Resolve(j.Params.Dir)
		j.Work = j.temporary().Join(j.ID)
	}
	j.Scratch = j.Work.Join("scratch")
	if err == nil && j.Params.Scratch != "" {
		j.Scratch, err = config.Resolve(j.Params.Scratch)
		if j.Scratch = j.Scratch.Join(scratchPrefix + j.ID); j.prints() && j.Scratch.IsLocal() {
			j.Work = j.Scratch
		}
	}
	if err == nil {
		j.files, err = config.FileSystem(j.Work)
	}
	return err
}

func (j job) exists() error { return fmt.Errorf("output %s %w", j.Dir, ErrExists) }

func (j job) checkExisting(ctx context.Context, inputs []storage.Path) error {
	info, err := j.files.Stat(ctx, j.Dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Kind != storage.Folder:
		return fmt.Errorf("%w, and %w", j.exists(), ErrIsFile)
	case !j.Params.Overwrite:
		return j.exists()
	}
	entries, err := j.list(ctx, j.Dir)
	if err != nil {
		return err
	}
	if stranger, err := j.findStranger(ctx, entries); err != nil {
		return err
	} else if stranger != "" {
		return fmt.Errorf("output %s holds %q, which no job wrote, so it is not overwritten", j.Dir, stranger.InOrigin()[len(j.Dir.Join("").InOrigin()):])
	}
	for _, input := range inputs {
		if j.Dir.Contains(input) || input == storage.Stdin && slices.ContainsFunc(entries, isStdin) {
			return fmt.Errorf("output %s holds the input %s, so it is not overwritten", j.Dir, input)
		}
	}
	return nil
}

// findStranger returns an entry that no job wrote, or "".
func (j job) findStranger(ctx context.Context, entries []storage.Info) (storage.Path, error) {
	isTemporary := func(e storage.Info) bool { return e.Path == j.temporary() && e.Kind == storage.Folder && !e.Link }
	// An unusual name is taken for a part only where a job has left its mark.
	marked := slices.ContainsFunc(entries, func(e storage.Info) bool { return isTemporary(e) || prefixOf(e) == successName })
	for _, entry := range entries {
		if !isTemporary(entry) && !j.isUsual(entry) && (!marked || !j.isResult(entry)) {
			return entry.Path, nil
		}
	}
	leftovers, err := j.list(ctx, j.temporary())
	for _, entry := range leftovers {
		if entry.Link || !leftoverName().MatchString(entry.Path.Base()) {
			return entry.Path, nil
		}
	}
	return "", err
}

func isStdin(file storage.Info) bool {
	stdin, _ := os.Stdin.Stat()
	stat, _ := os.Stat(string(file.Path))
	return os.SameFile(stdin, stat) // false if either is nil
}

func (o *Output) prepare(ctx context.Context) (err error) {
	j := o.job
	if !j.prints() {
		if o.made, err = storage.MkdirAll(ctx, j.files, j.temporary()); err != nil {
			return err
		}
		if err := j.takeClaim(ctx); err != nil {
			return err
		}
	}
	for _, dir := range []storage.Path{j.Work, j.attempts(), j.Scratch} {
		files, err := j.Params.Storage.FileSystem(dir)
		if err != nil {
			return err
		}
		if err := files.Mkdir(ctx, dir, private); err != nil && dir.Dir() != j.Work && dir.Dir() != j.temporary() {
			return fmt.Errorf("cannot make a scratch folder in %s: %w\nName an existing, writable folder with --scratch", dir.Dir(), errors.Unwrap(err))
		} else if err != nil {
			return err
		}
		if info, err := files.Stat(ctx, dir); err == nil && info.Unsupported != "" {
			return fmt.Errorf("cannot write in %s: %s", dir.Dir(), info.Unsupported)
		}
	}
	return nil
}

func (j job) takeClaim(ctx context.Context) error {
	if j.Params.Overwrite {
		if err := j.note(ctx, j.claim(), []byte(j.ID)); err != nil {
			return err
		}
		return j.evictOthers(ctx)
	}
	err := j.files.Create(ctx, j.claim(), []byte(j.ID))
	if errors.Is(err, fs.ErrExist) && j.checkClaim(ctx) != nil { // a repeated request finds itself
		return j.exists()
	} else if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// A whole job may have come and gone since the folder was found missing.
	result, err := j.listResult(ctx)
	if len(result) > 0 {
		return j.exists()
	}
	return err
}

// evictOthers removes the folders of earlier jobs, dead or alive. A job makes its
// folder after its claim, so if ours still stands after the listing, none of those
// listed is a later job's.
func (j job) evictOthers(ctx context.Context) error {
	entries, err := j.list(ctx, j.temporary())
	if err != nil {
		return err
	}
	if err := j.checkClaim(ctx); err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Path == j.claim() {
			continue
		}
		other := j
		if other.Work, other.Scratch = entry.Path, entry.Path.Join("scratch"); j.Params.Scratch != "" {
			other.Scratch = j.Scratch.Dir().Join(scratchPrefix + entry.Path.Base())
		}
		if err := other.evict(ctx); err != nil {
			return err
		}
	}
	return nil
}

// evict removes the folder of another job, j.Work, by this job's claim. If that job
// was stopped in mid-commit, the result that it had set aside is put back first.
func (j job) evict(ctx context.Context) error {
	old, err := j.list(ctx, j.old())
	if errors.Is(err, syscall.ENOTDIR) {
		err = nil
	}
	committed := false
	if err == nil && len(old) > 0 {
		committed, err = storage.Exists(ctx, j.files, j.receipt())
	}
	if err == nil && len(old) > 0 && !committed {
		if j, err = j.fence(ctx); err == nil {
			err = j.rollBack(ctx)
		}
	}
	if err != nil {
		return err
	}
	// A job that is alive can add a file while its folder is being emptied.
	for range 100 {
		if err = j.removeFolders(ctx); !errors.Is(err, syscall.ENOTEMPTY) {
			break
		}
	}
	return err
}

// fence keeps a job that is still setting a result aside from spoiling its return.
func (j job) fence(ctx context.Context) (job, error) {
	if j.Work.HasFolders() {
		work := storage.Info{Path: j.Work, Kind: storage.Folder}
		j.Work += "-evicted"
		return j, j.files.Rename(ctx, work, j.Work)
	}
	// Without folders it cannot be stopped, so the result comes back without _SUCCESS.
	if begun, err := storage.Exists(ctx, j.files, j.moving()); begun || err != nil {
		return j, err
	}
	return j, j.files.RemoveAll(ctx, j.old().Join(successName))
}

// Dir returns the resolved folder, or "" if the result is printed.
func (o *Output) Dir() storage.Path { return o.job.Dir }

// Tally returns params with this output's parts and scratch folder.
func (o *Output) Tally(params tally.Params) tally.Params {
	params.Parts, params.Scratch, params.Storage = o.job.Params.Parts, o.job.Scratch, o.job.Params.Storage
	return params
}

// Check returns [ErrTakenOver] if the job no longer holds the output.
func (o *Output) Check(ctx context.Context) error { return o.job.checkClaim(ctx) }

// Confirm returns the totals of a finished pipeline if it has published this
// output, which Close then keeps.
func (o *Output) Confirm(ctx context.Context) (tally.Totals, error) {
	content, err := storage.ReadFile(ctx, o.job.files, o.job.receipt())
	if errors.Is(err, fs.ErrNotExist) {
		if err = o.Check(ctx); err == nil {
			err = ErrNotCommitted
		}
	}
	if err != nil {
		return tally.Totals{}, err
	}
	done, err := wire.Packed[receipt](content).Unpack()
	if err == nil && !o.job.prints() {
		err = o.job.verify(ctx, done)
	}
	for _, dir := range o.made {
		if err == nil && dir != o.job.temporary() {
			err = o.job.files.Sync(ctx, dir.Dir())
		}
	}
	o.keep = err == nil
	return done.Totals, err
}

// Revoke takes back a Confirm, as when another output of the pipeline has failed.
func (o *Output) Revoke() { o.keep = false }

// Close removes the job's temporary files. Unless the output was confirmed, it also
// undoes all that the job did there. It works even if ctx has been cancelled.
func (o *Output) Close(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if !o.keep && !o.job.prints() {
		err := o.job.rollBack(ctx)
		if err != nil && !errors.Is(o.Check(ctx), ErrTakenOver) {
			return fmt.Errorf("could not clean up %s, where any earlier result is still in place or in %s: %w", o.job.Dir, o.job.old(), err)
		}
	}
	if err := o.job.release(ctx); err != nil {
		return fmt.Errorf("could not remove the job's temporary files: %w", err)
	}
	if !o.keep {
		o.removeMade(ctx)
	}
	return nil
}

// removeMade leaves a folder that anyone has put something in.
func (o *Output) removeMade(ctx context.Context) {
	for _, dir := range slices.Backward(o.made) {
		_ = o.job.files.Remove(ctx, dir)
	}
}
