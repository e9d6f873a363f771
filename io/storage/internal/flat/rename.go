package flat

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/beamtally/beamtally/io/storage/driver"
)

// Rename moves, or else copies and deletes. Each step holds to from.Version, so that a caller
// who has fallen behind cannot remove a newer object.
func (b Bucket) Rename(ctx context.Context, from driver.Info, to driver.Path) error {
	if from.Kind == driver.Folder {
		err := b.eachBelow(ctx, from.Path, func(ctx context.Context, file driver.Info) error {
			return b.Rename(ctx, file, to+file.Path[len(from.Path):])
		})
		if err == nil {
			b.prune(ctx, from.Path)
		}
		return err
	}
	return b.call(ctx, "move "+string(from.Path)+" to", to, func(ctx context.Context) error {
		return b.move(ctx, nameOf(from.Path), from.Version, nameOf(to))
	})
}

func (b Bucket) move(ctx context.Context, name, version, to string) error {
	mover, ok := b.Store.(Mover)
	if !ok || to == name {
		return b.copyAndDelete(ctx, name, version, to)
	}
	source, err := b.Store.Head(ctx, name)
	if err != nil {
		return err
	}
	moveErr := mover.Move(ctx, name, version, to)
	if moveErr == nil || errors.Is(moveErr, fs.ErrNotExist) {
		return moveErr
	}
	err = b.copyAndDelete(ctx, name, version, to)
	if !errors.Is(err, fs.ErrNotExist) || errors.Is(moveErr, errors.ErrUnsupported) {
		return err
	}
	// The source is gone. If its content is at the target, only the move's answer was lost.
	if target, headErr := b.Store.Head(ctx, to); headErr != nil || target.Size != source.Size || target.Checksum != source.Checksum {
		return cmp.Or(headErr, err)
	}
	return nil
}

func (b Bucket) copyAndDelete(ctx context.Context, name, version, to string) error {
	if err := b.Store.Copy(ctx, name, version, to); err != nil || to == name {
		return err
	}
	return driver.IgnoreMissing(b.Store.Delete(ctx, name, version))
}
