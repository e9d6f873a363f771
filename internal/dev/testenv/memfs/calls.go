package memfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

type table = map[storage.Path]entry

// Stat is one step, as are all calls that do not say otherwise.
func (c *Client) Stat(_ context.Context, path storage.Path) (info storage.Info, err error) {
	err = c.step(path, func(table) (string, error) {
		info, err = c.store.find(path)
		return info.Version, err
	})
	return info, err
}

// List is that of storage.FileSystem.
func (c *Client) List(_ context.Context, dir storage.Path) (infos []storage.Info, err error) {
	err = c.step(dir, func(table) (answer string, err error) {
		if _, err := c.store.find(dir); err != nil {
			return "", err
		}
		prefix := len(dir.Join(""))
		for _, path := range c.store.below(dir) {
			name, _, _ := strings.Cut(string(path[prefix:]), "/")
			if child := path[:prefix+len(name)]; !slices.ContainsFunc(infos, func(i storage.Info) bool { return i.Path == child }) {
				info, _ := c.store.find(child)
				infos, answer = append(infos, info), answer+name+info.Version
			}
		}
		return answer, nil
	})
	return infos, err
}

// Open is that of storage.FileSystem.
func (c *Client) Open(_ context.Context, file storage.Info, offset, length int64) (io.ReadCloser, error) {
	var content string
	err := c.step(file.Path, func(entries table) (string, error) {
		e, err := findVersion(entries, file)
		content = e.content[min(offset, int64(len(e.content))):]
		return e.version, err
	})
	return driver.Exactly(io.NopCloser(strings.NewReader(content)), file.Path, length), err
}

func findVersion(entries table, file storage.Info) (entry, error) {
	e, ok := entries[file.Path]
	if !ok || file.Version != "" && file.Version != e.version {
		return entry{}, fs.ErrNotExist
	}
	return e, nil
}

// Write is that of storage.FileSystem.
func (c *Client) Write(_ context.Context, path storage.Path, _ storage.WriteOptions, fill func(io.Writer) error) error {
	var content strings.Builder
	if err := fill(&content); err != nil {
		return err
	}
	return c.step(path, func(table) (string, error) {
		return "", c.store.put(path, entry{content: content.String(), version: c.newVersion()})
	})
}

// Create is that of storage.FileSystem.
func (c *Client) Create(_ context.Context, path storage.Path, content []byte) error {
	return c.step(path, func(entries table) (string, error) {
		if _, exists := entries[path]; exists {
			return "", fs.ErrExist
		}
		return "", c.store.put(path, entry{content: string(content), version: c.newVersion()})
	})
}

// Mkdir is no step in a bucket.
func (c *Client) Mkdir(_ context.Context, dir storage.Path, _ fs.FileMode) error {
	if c.store.flat {
		return nil
	}
	return c.step(dir, func(table) (string, error) { return "", c.store.put(dir, entry{isFolder: true}) })
}

// Rename on a disk does not look at the version, which a disk cannot do in the same step.
func (c *Client) Rename(_ context.Context, from storage.Info, to storage.Path) error {
	return c.step(to, func(entries table) (string, error) {
		e, ok := entries[from.Path]
		if !ok {
			return "", fs.ErrNotExist
		}
		if err := c.store.put(to, e); err != nil {
			return "", err
		}
		for _, path := range c.store.below(from.Path) {
			entries[to+path[len(from.Path):]] = entries[path]
			delete(entries, path)
		}
		delete(entries, from.Path)
		return "", nil
	})
}

// Remove is that of storage.FileSystem.
func (c *Client) Remove(_ context.Context, path storage.Path) error {
	return c.step(path, func(entries table) (string, error) {
		e, err := findVersion(entries, storage.Info{Path: path})
		if e.isFolder && len(c.store.below(path)) > 0 {
			return "", syscall.ENOTEMPTY
		}
		delete(entries, path)
		return "", err
	})
}

// RemoveAll is a listing, and then a step for each entry.
func (c *Client) RemoveAll(ctx context.Context, path storage.Path) error {
	paths, err := c.walk(path)
	slices.Reverse(paths) // what a folder holds must go before it
	if c.Backwards {
		slices.SortStableFunc(paths, func(a, b storage.Path) int { return strings.Compare(string(a)+"/\xff", string(b)+"/\xff") })
	}
	for _, path := range paths {
		if err == nil {
			err = driver.IgnoreMissing(c.Remove(ctx, path))
		}
	}
	return err
}

// walk returns path, if it is an entry, and all below it.
func (c *Client) walk(path storage.Path) (paths []storage.Path, err error) {
	err = c.step(path, func(entries table) (string, error) {
		if _, ok := entries[path]; ok {
			paths = append(paths, path)
		}
		paths = append(paths, c.store.below(path)...)
		return fmt.Sprint(paths), nil
	})
	return paths, err
}

// Sync is no step, since there are no power cuts here.
func (*Client) Sync(context.Context, storage.Path) error { return nil }

// bucket is the client of a flat store.
type bucket struct{ *Client }

func (bucket) Traits() driver.Traits { return driver.Traits{Flat: true} }

// Rename is a copy and a delete, for each file.
func (b bucket) Rename(ctx context.Context, from storage.Info, to storage.Path) error {
	if from.Kind == storage.Folder {
		paths, err := b.walk(from.Path)
		for _, path := range paths {
			err = errors.Join(err, b.Rename(ctx, storage.Info{Path: path}, to+path[len(from.Path):]))
		}
		return err
	}
	err := b.step(to, func(entries table) (string, error) {
		e, err := findVersion(entries, from)
		if err == nil {
			e.version = b.newVersion()
			entries[to] = e
		}
		return "", err
	})
	if err != nil || to == from.Path {
		return err
	}
	return b.step(from.Path, func(entries table) (string, error) {
		if _, err := findVersion(entries, from); err == nil {
			delete(entries, from.Path)
		}
		return "", nil
	})
}

func (b bucket) SetLabel(_ context.Context, file storage.Path, label []byte) error {
	return b.step(file, func(entries table) (string, error) {
		e, err := findVersion(entries, storage.Info{Path: file})
		if err == nil {
			e.label = string(label)
			entries[file] = e
		}
		return "", err
	})
}

func (b bucket) Label(_ context.Context, file storage.Path) (label []byte, err error) {
	err = b.step(file, func(entries table) (string, error) {
		e, err := findVersion(entries, storage.Info{Path: file})
		label = append(label, e.label...)
		return e.label, err
	})
	return label, err
}
