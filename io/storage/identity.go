package storage

import (
	"context"
	"os"
	"strings"

	"github.com/beamtally/beamtally/io/storage/driver"
)

// FindWithin returns the first of paths that is place or lies below it, or "". It
// goes by what the paths are and not by how they are spelled, so it sees through
// links, bind mounts, letter case and the other names of a NameNode.
func (c Config) FindWithin(ctx context.Context, place Path, paths ...Path) (Path, error) {
	// Most paths share their folders, which are looked at once.
	outside := map[Path]bool{Stdin: true}
	place = place.Real()
	for _, path := range paths {
		for at := path.Real(); !outside[at]; at = at.Dir() {
			if same, err := c.same(ctx, place, at); same || err != nil {
				return path, err
			}
			outside[at] = true
		}
	}
	return "", nil
}

func (c Config) same(ctx context.Context, a, b Path) (bool, error) {
	switch {
	case a == b, strings.Replace(string(a), "s3a://", "s3://", 1) == strings.Replace(string(b), "s3a://", "s3://", 1):
		return true, nil
	case a.IsLocal() && b.IsLocal():
		statA, _ := os.Stat(string(a))
		statB, _ := os.Stat(string(b))
		return os.SameFile(statA, statB), nil // false if either is nil
	case a.Origin() == b.Origin() || a.InOrigin() != b.InOrigin() || a.IsLocal() || b.IsLocal():
		return false, nil // a server has several names, but one name for each entry
	}
	// Two servers can give an entry the same ID, but hardly the same time too. That
	// may move on between the calls.
	var seen [3]Info
	for i, path := range []Path{a, b, a} {
		files, err := c.FileSystem(path)
		if err == nil {
			seen[i], err = files.Stat(ctx, path)
		}
		if err != nil || seen[i].ID == "" {
			return false, driver.IgnoreMissing(err)
		}
	}
	return seen[0].ID == seen[1].ID && !seen[1].Modified.Before(seen[0].Modified) && !seen[1].Modified.After(seen[2].Modified), nil
}
