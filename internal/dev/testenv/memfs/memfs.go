// Package memfs is storage in memory for tests that decide when each of its steps
// happens. What takes a disk or a bucket several steps does so here too.
package memfs

import (
	"fmt"
	"hash/maphash"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/beamtally/beamtally/io/storage"
	"github.com/beamtally/beamtally/io/storage/driver"
)

// A Store holds the files. It is a disk, or a bucket if it is flat.
type Store struct {
	flat    bool
	mu      sync.Mutex
	entries map[storage.Path]entry
}

type entry struct {
	isFolder                bool
	content, label, version string
}

// Root is where the paths of all stores begin.
const Root storage.Path = "mem://store/"

// New returns an empty store.
func New(flat bool) *Store {
	return &Store{flat: flat, entries: map[storage.Path]entry{Root: {isFolder: true}}}
}

// Clone returns a store with the same files.
func (s *Store) Clone() *Store { return &Store{flat: s.flat, entries: maps.Clone(s.entries)} }

// Hash is the same for stores in the same state.
func (s *Store) Hash() (sum uint64) {
	for path, e := range s.entries {
		sum += maphash.Comparable(seed, struct {
			storage.Path
			entry
		}{path, e})
	}
	return sum
}

var seed = maphash.MakeSeed()

// Files returns the content of each file directly in dir, by its name.
func (s *Store) Files(dir storage.Path) map[string]string {
	files := map[string]string{}
	for path, e := range s.entries {
		if name, ok := strings.CutPrefix(string(path), string(dir)+"/"); ok && !e.isFolder && !strings.Contains(name, "/") {
			files[name] = e.content
		}
	}
	return files
}

// A Client is one process's use of a store.
type Client struct {
	// Step, if set, is called before each step. Its error takes the step's place.
	Step func() error
	// Backwards has a recursive delete take the names in the other order.
	Backwards bool
	// Seen is the same for clients that have had the same answers.
	Seen uint64

	store    *Store
	name     string
	versions int
}

var clients sync.Map

func init() {
	storage.Register("mem", func(config storage.Config, _ string) (storage.FileSystem, error) {
		client, ok := clients.Load(config.User)
		if !ok {
			return nil, fmt.Errorf("no client is called %q", config.User)
		}
		if client.(*Client).store.flat {
			return bucket{client.(*Client)}, nil
		}
		return client.(*Client), nil
	})
}

// Connect returns a new client, which replaces any of that name, and the configuration
// that leads to it.
func (s *Store) Connect(name string) (*Client, storage.Config) {
	client := &Client{store: s, name: name}
	clients.Store(name, client)
	return client, storage.Config{User: name}
}

// step runs one atomic step. Its result is what the client learns from it.
func (c *Client) step(path storage.Path, do func(entries map[storage.Path]entry) (string, error)) error {
	if c.Step != nil {
		if err := c.Step(); err != nil {
			return err
		}
	}
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	answer, err := do(c.store.entries)
	if err != nil {
		answer = err.Error()
	}
	c.Seen = c.Seen*31 + maphash.String(seed, answer)
	return driver.PathError("use", path, err)
}

// below returns the paths within dir, at any depth, sorted.
func (s *Store) below(dir storage.Path) (paths []storage.Path) {
	prefix := string(dir.Join(""))
	for path := range s.entries {
		if strings.HasPrefix(string(path), prefix) && path != Root {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (s *Store) find(path storage.Path) (storage.Info, error) {
	e, ok := s.entries[path]
	switch {
	case ok && !e.isFolder:
		return storage.Info{Path: path, Size: int64(len(e.content)), Version: e.version}, nil
	case ok, s.flat && len(s.below(path)) > 0:
		return storage.Info{Path: path, Kind: storage.Folder}, nil
	}
	return storage.Info{}, fs.ErrNotExist
}

func (s *Store) put(path storage.Path, e entry) error {
	if !s.flat && !s.entries[path.Dir()].isFolder {
		return fs.ErrNotExist
	}
	s.entries[path] = e
	return nil
}

// newVersion does not depend on what other clients have done, so equal states of a
// store are found equal.
func (c *Client) newVersion() string {
	c.versions++
	return c.name + strconv.Itoa(c.versions)
}
